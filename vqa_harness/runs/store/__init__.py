"""The run folder: its records, its summary and its validation."""
