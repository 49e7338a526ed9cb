"""Programs that use tests/programs/python/tiny_torch.py, the stand-in for PyTorch."""

import shutil
import textwrap

from helpers import PROGRAMS, SOURCE, record
from scripts import usual_python, write_script

C10 = PROGRAMS / "tensors/known"


def record_torch(text, *options, folder="trace", env=None, **run_options):
    """The script is job.py, and has all the names of tiny_torch. Its text starts at line 2."""
    variables = write_script("; from tiny_torch import *" + textwrap.dedent(text))
    shutil.copy(SOURCE / "tests/programs/python/tiny_torch.py", "site-packages")
    variables |= {"C10": C10, "CUDUMP_SIM_KERNELS": PROGRAMS / "host_kernels.so"} | (env or {})
    return record(usual_python(), "-S", "job.py", options=options, folder=folder, env=variables, **run_options)
