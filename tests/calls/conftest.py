import pytest

from tests.calls.reports import NOW, bearer
from tests.factories import make_account


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(NOW, tick=False)
    return time_machine


@pytest.fixture
def acme(db, clock):
    return make_account()


@pytest.fixture
def post(db, client):
    headers = bearer("ingest")

    def post(*events, body=None):
        body = {"events": events} if body is None else body
        return client.post("/api/v1/events", body, "application/json", headers=headers)

    return post
