"""From a provider's webhook to stored contacts and messages."""
