"""Count things that are spread over the whole picture."""
