"""Files, locks, threads and the console."""
