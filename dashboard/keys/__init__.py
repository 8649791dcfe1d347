"""The life of a key: checking it, replacing it, and keeping it encrypted."""
