"""Reads the traces of cudump, the CUDA API tracer. docs/python.md shows how."""

from cudump._calls import Call, Calls, Line
from cudump._native import TraceError, TraceNotFoundError, TraceWarning
from cudump._reports import Answer, Difference, Finding, diff
from cudump._run import Process, Run, open
from cudump._values import Constant, DevicePointer, Handle, HostPointer, Image, InOut, Kernel

__all__ = [
    "Answer",
    "Call",
    "Calls",
    "Constant",
    "DevicePointer",
    "Difference",
    "Finding",
    "Handle",
    "HostPointer",
    "Image",
    "InOut",
    "Kernel",
    "Line",
    "Process",
    "Run",
    "TraceError",
    "TraceNotFoundError",
    "TraceWarning",
    "diff",
    "open",
]
