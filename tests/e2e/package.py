"""The Python package of the build under test, as `package.cudump`."""

import sys

import pytest

from helpers import BUILD, SANITIZED

# A sanitized library cannot be loaded into a Python that is not.
if not SANITIZED:
    sys.path.insert(0, str(BUILD / "lib/cudump/python"))
    import cudump
else:
    cudump = None

needs_package = pytest.mark.unsanitized
