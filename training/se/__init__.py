"""Training of the structured-edge forest."""
