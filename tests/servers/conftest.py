import pytest

from tests.servers import programs


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    with programs.ollama(tmp_path_factory.mktemp("ollama")) as url:
        yield url


@pytest.fixture(scope="session")
def granite(tmp_path_factory):
    with programs.granite_server(tmp_path_factory.mktemp("granite")) as url:
        yield url
