"""From an attendant's reply to the provider."""
