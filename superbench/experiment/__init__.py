"""What to run: experiments, their plans, and what a results folder already holds."""
