"""Users' own methods: Python functions and programs."""
