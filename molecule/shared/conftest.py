import pytest


@pytest.fixture(scope="module")
def lab_is_up(request):
    """The hosts of the module's LAB."""
    try:
        yield request.module.LAB.up()
    finally:
        request.module.LAB.down()
