"""Decides whether two results are equal, with NumPy alone."""
