"""Files: where they are kept, fetching them from providers, and serving them."""
