"""The OpenAPI document and its reference page, both made from the protos."""
