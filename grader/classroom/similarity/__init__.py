"""Finds pairs of students whose answers share code that is rare in the class."""
