"""Carry a shape from one place to another and compare it."""
