"""Runs code and returns plain arrays."""
