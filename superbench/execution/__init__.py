"""Carries out a plan, in sandboxes on this machine or on a cluster."""
