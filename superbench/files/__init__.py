"""Reads and writes images and label maps."""
