"""Geometry that more than one task needs."""
