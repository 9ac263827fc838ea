"""Stages 4 and 5: the pages on which people curate and verify, and their decisions."""
