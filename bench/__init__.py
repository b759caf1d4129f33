"""`make bench`: a load test through the gateway, which checks its results as well as their speed."""
