"""The values of `grader release --for`. The command line imports this module, so it is small."""

from typing import NamedTuple


class Target(NamedTuple):
    function: str  # In `contents.py`. It takes a `ReleaseBuilder`, and returns the files.
    is_public: bool  # Whether students may read the release.


TARGETS = {
    "student": Target("build_student_release", is_public=True),
    "notebook": Target("build_notebook_release", is_public=True),
    "github": Target("build_github_release", is_public=True),
    "github-instructor": Target("build_github_instructor_release", is_public=False),
    "gitlab": Target("build_gitlab_release", is_public=True),
    "gradescope": Target("build_gradescope_release", is_public=False),
    "classroom50": Target("build_classroom50_release", is_public=True),
    "autolab": Target("build_autolab_release", is_public=False),
    "educoder": Target("build_educoder_release", is_public=True),
}
