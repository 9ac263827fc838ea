"""Follow a path, step by step."""
