class Refusal(Exception):
    """A request that cannot be met. The message names the cause and is safe to show."""
