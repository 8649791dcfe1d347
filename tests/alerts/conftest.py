import pytest

from tests.factories import make_channel, poll_all


@pytest.fixture
def climb(clock, smtp):
    """Takes a counter through some values, a minute apart. Returns the subjects that were sent."""
    make_channel("email", "ops@example.com")

    def climb(account, *values, quota="search"):
        already = len(smtp.messages)
        for value in values:
            clock(seconds=60)
            account.used[quota] = value
            poll_all()
        return [message.subject for message in smtp.messages[already:]]

    return climb
