"""Loads exercises, and parses and edits source without running it."""
