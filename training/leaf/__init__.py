"""Trains the network of LEAF."""
