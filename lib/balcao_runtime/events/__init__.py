"""The event log: facts appended with the change that made them, and consumers that act on them."""
