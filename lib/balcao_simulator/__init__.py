"""A stand-in for WhatsApp providers, for the tests and the demo."""
