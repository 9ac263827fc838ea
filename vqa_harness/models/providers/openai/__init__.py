"""`openai:` models: OpenAI's own, and any compatible server."""
