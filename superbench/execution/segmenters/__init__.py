"""Recipes from which any process can run a method: a built-in one, a function or a program."""
