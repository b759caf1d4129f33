"""The status of outbound messages, which never goes back."""
