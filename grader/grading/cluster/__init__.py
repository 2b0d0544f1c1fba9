"""Grading on a Dask cluster: `client` runs in `grader grade`, and `worker` on each Dask worker."""
