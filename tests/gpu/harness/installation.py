"""An installed copy of cudump, or a build folder, which has the same layout."""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness.process import Command, stream_lines

# The call's own name: one that comes before any nested object, and so is not an argument called "name".
_LEADING_NAME = re.compile(rb'\{[^{]*?"name": ?"([^"\\]*)"')


@dataclass(frozen=True)
class Installation:
    prefix: Path

    @staticmethod
    def from_argument(text: str) -> "Installation":
        installation = Installation(Path(text).resolve())
        for part in (installation.program, installation.library):
            if not part.is_file():
                raise argparse.ArgumentTypeError(f"{part} does not exist")
        return installation

    @property
    def program(self) -> Path:
        return self.prefix / "bin/cudump"

    @property
    def library(self) -> Path:
        return self.prefix / "lib/libcudump.so"

    @property
    def simulator_folder(self) -> Path:
        return self.prefix / "lib/cudump/sim"

    def recording_command(self, trace: Path, command: Command) -> Command:
        return [self.program, "run", "-o", trace, "--", *command]

    def own_calls(self, trace: Path) -> Counter[str]:
        processes = [json.loads(line) for line in stream_lines([self.program, "show", trace, "--about"])]
        return sum((Counter(process["own_calls"]) for process in processes), Counter())

    def count_calls(self, trace: Path) -> Counter[str]:
        """Calls by function name. Only each function's first call is parsed in full: there can be millions."""
        counts: Counter[str] = Counter()
        seen: dict[bytes, str] = {}
        for line in stream_lines([self.program, "show", trace, "--json"]):
            match = _LEADING_NAME.match(line)
            name = seen.get(match[1]) if match else None
            if name is None:
                name = json.loads(line.decode())["name"]
                if match:
                    seen[match[1]] = name
            counts[name] += 1
        return counts
