"""Parses and edits Python source without running it."""
