"""`grader release`: an exercise's handout, and the bundles of the grading platforms."""
