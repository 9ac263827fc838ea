"""Coding agents as models: each item is a folder, and a program that works in it."""
