"""Compiled building blocks that several layers use. They take arrays and scalars only."""
