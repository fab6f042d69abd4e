"""What the training of the networks shares."""
