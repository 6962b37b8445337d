import pytest


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="where the operator tests run: cpu or cuda")


@pytest.fixture
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(params=["contiguous", "channels_last"])
def memory_format(request):
    return request.param
