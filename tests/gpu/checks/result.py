"""Tracing does not change what the program computes."""

from harness.process import Failure
from harness.recording import Recording


def check(recording: Recording) -> str:
    untraced = recording.untraced.checked("the untraced run").value("RESULT")
    traced = recording.traced.checked("the traced run").value("RESULT")
    if traced != untraced:
        raise Failure(f"{traced} traced, but {untraced} untraced")
    return f"{traced} both ways ({recording.untraced.seconds:.0f} s untraced, {recording.traced.seconds:.0f} s traced)"
