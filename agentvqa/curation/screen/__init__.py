"""Stage 3: models answer the drafts, and their answers flag the doubtful ones."""
