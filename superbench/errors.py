"""The error that the command line shows as one line, without a traceback, and words for a failed process."""

import signal


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and any way out."""


def describe_exit(status: int) -> str:
    """A process's exit status in words."""
    if status < 0:
        return f"died of signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
