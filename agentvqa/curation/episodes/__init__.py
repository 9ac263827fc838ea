"""Episodes: their format, and importing them into a work folder."""
