"""The programs behind the shipped weights and constants. They are not installed."""
