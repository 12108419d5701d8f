import pytest

from harness.products import PRODUCTS, fresh_checkout
from harness.programs import git_project


@pytest.fixture(params=PRODUCTS, ids=lambda product: product.name)
def product(request):
    return request.param


@pytest.fixture
def project(tmp_path):
    return git_project(tmp_path / "my project")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return fresh_checkout(tmp_path_factory.mktemp("checkout"))
