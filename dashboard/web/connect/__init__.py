"""From an API key to correct numbers: add an account, test it, correct the mapping."""
