"""The append-only audit log, fed by events."""
