"""`gemini:` models."""
