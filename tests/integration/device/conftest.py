import pytest

from tests.support.networks import write_classifier_course


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    return write_classifier_course(tmp_path_factory.mktemp("course"))
