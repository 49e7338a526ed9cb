"""tidy_sources.py BUILD: writes BUILD/sources/compile_commands.json, with our own sources and none that is generated.

A unity file gets the text of the sources that it includes, since some checks look only at the main file.
"""

import json
import re
import sys
from pathlib import Path


def inlined(include: re.Match[str]) -> str:
    # After an #undef, clang-tidy forgets which headers it has seen, and so takes none for a duplicate.
    return f'#undef CUDUMP_NEXT_FILE\n#line 1 "{include[1]}"\n{Path(include[1]).read_text()}'


def main(build: Path) -> None:
    folder = build / "sources"
    folder.mkdir(exist_ok=True)
    entries = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.parent.name == "Unity":
            joined = folder / f"{source.parents[1].stem}.cpp"
            joined.write_text(re.sub(r'^#include "(.*)"$', inlined, source.read_text(), flags=re.MULTILINE))
            entries.append(entry | {"file": str(joined), "command": entry["command"].replace(str(source), str(joined))})
        elif source.suffix in (".c", ".cpp") and build not in source.parents:
            entries.append(entry)
    (folder / "compile_commands.json").write_text(json.dumps(entries))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
