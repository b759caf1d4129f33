"""Leads from a spreadsheet. Ingest reads the file and makes the contacts; assignment writes the leads."""
