"""Stage 2: episodes become multiple-choice drafts."""
