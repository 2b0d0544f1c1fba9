"""The public names of `grader.authoring`."""

import subprocess
import sys

from grader import authoring

# Authors' files import these, so removing or renaming one breaks their courses.
PUBLIC_NAMES = {
    *("Inputs", "Real", "Whole", "Mask", "Tokens", "Words", "Ragged", "OneOf"),
    *("Case", "Observation", "Build", "Mistake", "Edit", "Text", "scenario"),
    *("check_bernoulli", "check_categorical", "check_distribution"),
    *("check_dropout", "check_normal", "check_uniform"),
}


def test_public_names_match_the_snapshot():
    assert set(authoring.__all__) == PUBLIC_NAMES
    assert vars(authoring).keys() >= PUBLIC_NAMES


def test_import_loads_only_numpy_and_msgspec():
    code = (
        "import sys, msgspec, numpy; before = set(sys.modules); import grader.authoring\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before})"
    )
    packages = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    public_packages = {name for name in packages if not name.startswith("_")}
    assert public_packages - sys.stdlib_module_names - {"numpy"} == {"grader"}
