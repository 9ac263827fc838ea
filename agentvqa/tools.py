"""The looking tools of `run --tools`, for agents of your own."""

from vqa_harness.tools import compare, frame, line, mark, zoom

__all__ = ["compare", "frame", "line", "mark", "zoom"]
