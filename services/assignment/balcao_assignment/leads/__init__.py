"""Pipelines, their stages, and the leads in them."""
