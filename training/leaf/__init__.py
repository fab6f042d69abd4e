"""Trains the networks of LEAF and LEAF-large."""
