"""Results as tables for spreadsheets and for the LMS."""

from grader.classroom.gradebook.grades_csv import write_grades_csv

__all__ = ["write_grades_csv"]
