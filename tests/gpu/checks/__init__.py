"""Each module here is a check, selected by its name.

It defines `check(recording: Recording) -> str`, which returns a one-line summary or raises `Failure`.
"""

import importlib
import pkgutil
from collections.abc import Callable

from harness.recording import Recording

CHECKS: dict[str, Callable[[Recording], str]] = {
    module.name: importlib.import_module(f"{__name__}.{module.name}").check for module in pkgutil.iter_modules(__path__)
}
