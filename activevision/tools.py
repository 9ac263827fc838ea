"""The looking tools of `run --tools`, for agents of your own."""

from vqa_harness.tools import Look, Toolbox, compare, frame, line, mark, zoom

__all__ = ["Look", "Toolbox", "compare", "frame", "line", "mark", "zoom"]
