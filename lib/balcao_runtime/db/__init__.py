"""Postgres: transactions that carry their caller, named SQL and migrations."""
