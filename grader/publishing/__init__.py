"""From a solution to a verified exercise and its handout."""
