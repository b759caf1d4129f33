"""How the outside reaches the mesh: HTTP in, gRPC out, and no business rules."""
