"""gRPC between the processes: access, validation, errors, server and client."""

# Room for a batch of webhooks that ends with the largest one allowed.
MAX_MESSAGE_BYTES = 32 << 20
