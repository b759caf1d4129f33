"""Things that need a person's attention."""
