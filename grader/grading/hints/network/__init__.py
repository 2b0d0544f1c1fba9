"""Hints for a network that differs from the expected one."""
