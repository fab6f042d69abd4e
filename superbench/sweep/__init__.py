"""Sweeps: from an experiment to a plan of tasks, and from the tasks to stored rows."""
