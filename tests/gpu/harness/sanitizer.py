"""Running compute-sanitizer, and telling its own findings from the driver's errors that it passes on."""

import re
from dataclasses import dataclass

MEMCHECK = ("--tool", "memcheck", "--leak-check", "full", "--track-stream-ordered-races", "all")
INITCHECK = ("--tool", "initcheck")
RACECHECK = ("--tool", "racecheck")

# A report starts at the margin, and its details are indented.
_HEADLINE = re.compile(r"^========= (\S.*)$", re.MULTILINE)
_API_ERROR = re.compile(r"Program hit |CUDA API ")
_LEAK = re.compile(r"Leaked ")
_SUMMARY = re.compile(r"(ERROR|RACECHECK) SUMMARY")
_CHATTER = re.compile(
    r"COMPUTE-SANITIZER|LEAK SUMMARY|Target application returned|Error: process didn't terminate|"
    r"The application may have hit|Saved host backtrace|Host Frame|Device Frame"
)
# Of the findings, only racecheck's begin with "Error".
_TROUBLE = re.compile(r"Internal Sanitizer|Device not supported|Unable to|Error(?!: (Race|Potential))")


@dataclass(frozen=True)
class Verdict:
    own: list[str]
    leaks: list[str]
    api_errors: list[str]
    trouble: list[str]

    @staticmethod
    def parse(output: str) -> "Verdict":
        verdict = Verdict([], [], [], [])
        headlines = _HEADLINE.findall(output)
        for line in headlines:
            if _SUMMARY.match(line) or _CHATTER.match(line):
                continue
            kinds = ((_API_ERROR, verdict.api_errors), (_LEAK, verdict.leaks), (_TROUBLE, verdict.trouble))
            next((lines for pattern, lines in kinds if pattern.match(line)), verdict.own).append(line)
        if not headlines:
            verdict.trouble.append(f"no report: {output.strip()[-200:]}")
        return verdict
