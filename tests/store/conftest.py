import pytest

from tests.store.damage import copy_of, crashed_store, exported


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return crashed_store(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def whole(sample, tmp_path_factory):
    """The sample's journals, by game."""
    return exported(copy_of(sample.store, tmp_path_factory.mktemp("whole")))[1]


@pytest.fixture
def store(sample, tmp_path):
    """A copy of the sample, free to be damaged."""
    return copy_of(sample.store, tmp_path / "stores")
