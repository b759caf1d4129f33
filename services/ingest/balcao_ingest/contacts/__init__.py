"""Contacts: their identities, their merging and their API."""
