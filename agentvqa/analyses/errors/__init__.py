"""Kinds of error: labelling wrong answers, and their shares."""
