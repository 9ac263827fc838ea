"""Whole episodes, played live and set beside the offline score."""
