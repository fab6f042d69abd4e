"""The three kinds of method that a sweep runs: built in, a user's function, and an external program."""
