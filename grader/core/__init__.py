"""Data types and small utilities. Imports no other package of the grader."""
