"""`hf:` models: weights run in this process by transformers."""
