"""The key: an exercise's cases with the solution's results, and what each known mistake gives."""
