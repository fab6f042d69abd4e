"""Trains the affinity network of DAL-HERS."""
