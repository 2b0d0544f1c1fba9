import pytest

from grader.core.paths import PACKAGE, find_package_files


def test_find_package_files_returns_sorted_unique_paths():
    assert find_package_files(["text.py", "cases.py", "tex?.py"]) == [
        PACKAGE / "cases.py",
        PACKAGE / "text.py",
    ]


def test_find_package_files_rejects_a_pattern_without_matches():
    with pytest.raises(LookupError, match=r"'judge/\*\.py' matches no file"):
        find_package_files(["text.py", "judge/*.py"])
