import pytest

from accounts.models import Role
from tests.factories import make_user


@pytest.fixture
def admin(client, db):
    client.force_login(make_user(Role.ADMIN), "django.contrib.auth.backends.ModelBackend")
    return client
