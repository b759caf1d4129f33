import pytest

from tests.deploy.manifests import Example


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    return Example(tmp_path_factory.mktemp("kubernetes"))
