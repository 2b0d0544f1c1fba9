"""Finds the line and the cause of a wrong result by editing and tracing the student's code."""
