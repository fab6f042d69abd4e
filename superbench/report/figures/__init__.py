"""Figures, from numbers to files."""
