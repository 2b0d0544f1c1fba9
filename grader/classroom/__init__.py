"""Students, submissions and marks."""
