"""The error that the command line shows as one line, without a traceback."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and any way out."""
