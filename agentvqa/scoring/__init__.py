"""Reading replies: a letter, or a point."""
