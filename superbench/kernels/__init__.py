"""Compiled building blocks that several methods or metrics share. They take arrays and scalars only."""
