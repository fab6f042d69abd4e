"""The functions that users call from Python. The commands call the same code."""
