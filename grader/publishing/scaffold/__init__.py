"""`grader new`: creates an exercise from a marked solution or an instructor's notebook.

`readers` gives an `Assignment`. `assembly` selects the solution's code from it, `tasks` assigns
the points, `drafting` derives cases from its example calls, and `files` writes the exercise.
"""
