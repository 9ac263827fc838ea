"""Scenes in MuJoCo: a robot arm, objects on a table, and a walk through a room.

Lengths are metres and angles degrees. A heading of 0 looks along x, and 90 along y; z is up.
"""

import importlib
import os
import sys

from vqa_harness.core.errors import InputError


def no_opengl(cause: Exception) -> InputError:
    return InputError(
        f"MuJoCo cannot draw here ({cause}).\nInstall OSMesa (Debian and Ubuntu: libosmesa6) and "
        "set MUJOCO_GL=osmesa, or set MUJOCO_GL=egl to draw on a GPU."
    )


# MuJoCo picks its way of drawing when it is imported, and its default needs a display.
if sys.platform == "linux" and not os.environ.get("DISPLAY"):
    os.environ.setdefault("MUJOCO_GL", "osmesa")
try:
    importlib.import_module("mujoco")
except (AttributeError, RuntimeError) as error:
    # The first is how PyOpenGL reports a missing library.
    raise no_opengl(error) from None
