"""What stored rows say: selection, means, their uncertainty, verdicts and the gate."""
