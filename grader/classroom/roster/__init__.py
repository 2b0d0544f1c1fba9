"""Reads class lists, and matches submissions to students."""
