import pytest

from rlcli.base import trust


@pytest.fixture(autouse=True)
def trusted(working_folder):
    """These tests make their configs by hand, so no command has noted the code that they name."""
    with trust.granted():
        yield
