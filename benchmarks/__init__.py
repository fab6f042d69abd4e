"""Programs that measure the project. Run them from the checkout with `python -m`."""
