"""The cures for a callable that is made, and so compiled, again and again."""
