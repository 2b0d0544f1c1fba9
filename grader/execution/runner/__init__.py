"""The request loop inside the process that runs student code."""
