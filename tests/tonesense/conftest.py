import pytest

from benchmarks.browser import serving


@pytest.fixture(scope="session")
def address():
    with serving() as (own, _):
        yield own
