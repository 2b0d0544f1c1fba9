"""One module for each subcommand: a one-line docstring, `configure_parser` and `run_command`.

All of them load for `grader --help`, so each imports its machinery inside `run_command`.
"""
