"""Tools for looking again. They see only pixels, and compute nothing for the model.

`zoom`, `mark`, `line`, `compare` and `frame` are plain functions. A `Toolbox` offers them to a
model, and keeps its marks.
"""

from vqa_harness.tools.functions import compare, frame, line, mark, zoom
from vqa_harness.tools.toolbox import Look, Toolbox

__all__ = ["Look", "Toolbox", "compare", "frame", "line", "mark", "zoom"]
