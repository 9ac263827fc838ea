"""Episodes from real environments, with the truth taken from their state."""
