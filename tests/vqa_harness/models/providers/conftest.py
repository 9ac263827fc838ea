import pytest

from tests.support.providers import APIS


@pytest.fixture(params=APIS, ids=str)
def provider(request):
    return request.param
