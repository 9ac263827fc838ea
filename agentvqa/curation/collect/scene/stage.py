"""A scene ready to be photographed, which also knows what each pixel shows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import binary_dilation

from agentvqa.curation.collect.collector import require
from agentvqa.curation.collect.scene import no_opengl
from agentvqa.curation.collect.scene.props import COLOURS, Prop
from agentvqa.curation.collect.scene.shapes import numbers, planks

Mask = NDArray[np.bool_]

MIN_VISIBLE_PX = 350
MIN_GAP_PX = 3
_PROP_GROUP = 1

_PAINTS = {
    "white": (0.93, 0.93, 0.92),
    "dark": (0.16, 0.17, 0.19),
    "steel": (0.6, 0.62, 0.65),
    "timber": (0.47, 0.32, 0.2),
    **COLOURS,
}
_MATT = {
    "cloth": (0.42, 0.45, 0.5),
    "sand": (0.78, 0.72, 0.62),
}
# Light from above hardly reaches a wall, so these glow a little.
_WALLS = {"plaster": (0.92, 0.9, 0.85), "panel": (0.66, 0.73, 0.76), "trim": (0.95, 0.95, 0.95)}
_WORLD = """
<mujoco>
  <compiler boundmass="0.001" boundinertia="0.000001"/>
  <statistic extent="{reach}" center="0 0 0"/>
  <visual>
    <global offwidth="{width}" offheight="{height}" fovy="{fovy}"/>
    <quality shadowsize="4096" offsamples="4" numslices="32" numstacks="20"/>
    <headlight ambient=".44 .44 .44" diffuse=".28 .28 .28" specular="0 0 0"/>
    <map znear="0.02" shadowclip="1.2"/>
  </visual>
  <default>
    <geom contype="0" conaffinity="0"/>
    <default class="prop"><geom group="{prop_group}"/></default>
  </default>
  <asset>
    <texture type="skybox" builtin="flat" rgb1=".93 .93 .91" rgb2=".93 .93 .91" width="8"/>
    <texture name="oak" type="2d" file="oak.png"/>
    <texture name="floor" type="2d" file="floor.png"/>
    <material name="oak" texture="oak" specular=".1"/>
    <material name="floor" texture="floor" texuniform="true" texrepeat="1 1" specular=".05"/>
    <material name="sky" rgba=".76 .87 .97 1" emission=".4"/>
    {assets}
  </asset>
  <worldbody>
    <light directional="true" pos="-.5 -.8 4" dir=".12 .2 -1" diffuse=".38 .37 .35"
           specular=".3 .3 .3"/>
    {setting}
    <body childclass="prop">{props}</body>
  </worldbody>
</mujoco>
"""


@dataclass(frozen=True)
class Camera:
    at: tuple[float, float, float]
    heading: float
    pitch: float

    @property
    def forward(self) -> NDArray[np.float64]:
        heading, pitch = math.radians(self.heading), math.radians(self.pitch)
        level = math.cos(pitch)
        return np.array([level * math.cos(heading), level * math.sin(heading), math.sin(pitch)])


@dataclass(frozen=True)
class Lens:
    """`reach` is the distance from the origin, in metres, within which things cast shadows."""

    width: int
    height: int
    fovy: float
    reach: float


class Stage:
    def __init__(self, model: Any, data: Any, renderer: Any, count: int) -> None:
        self._model, self._data, self._renderer = model, data, renderer
        self._bodies = [model.body(_label(number)).id for number in range(count)]

    def picture(self, camera: Camera) -> Image.Image:
        return Image.fromarray(self._render(camera, mujoco.MjvOption()))

    def masks(self, camera: Camera, *, props_alone: bool = False) -> list[Mask]:
        """The pixels of each prop."""
        shown = mujoco.MjvOption()
        if props_alone:
            shown.geomgroup[:] = np.arange(len(shown.geomgroup)) == _PROP_GROUP
        self._renderer.enable_segmentation_rendering()
        geoms = self._render(camera, shown)[..., 0]
        self._renderer.disable_segmentation_rendering()
        bodies = np.where(geoms >= 0, self._model.geom_bodyid[geoms], -1)
        return [bodies == body for body in self._bodies]

    def clear_masks(self, camera: Camera, share: float) -> list[Mask]:
        """The props' pixels. Each must be whole, show `share` of itself and touch no other."""
        whole = self.masks(camera, props_alone=True)
        require(all(map(is_whole, whole)))
        grown = [binary_dilation(mask, iterations=MIN_GAP_PX) for mask in whole]
        require(not any((grown[a] & whole[b]).any() for a, b in combinations(range(len(whole)), 2)))
        seen = self.masks(camera)
        require(all(a.sum() >= share * b.sum() for a, b in zip(seen, whole, strict=True)))
        return seen

    def _render(self, camera: Camera, shown: Any) -> Any:
        view = mujoco.MjvCamera()
        view.lookat[:] = camera.at + camera.forward
        view.distance, view.azimuth, view.elevation = 1, camera.heading, camera.pitch
        self._renderer.update_scene(self._data, view, shown)
        return self._renderer.render()


def is_whole(mask: Mask) -> bool:
    """Whether a prop is large enough to make out, and not cut by the picture's edge."""
    return bool(mask.sum() == mask[1:-1, 1:-1].sum() >= MIN_VISIBLE_PX)


def _label(number: int) -> str:
    return f"prop{number}"


@contextmanager
def staged(
    setting: str, props: Sequence[Prop], lens: Lens, joints: Mapping[str, float] | None = None
) -> Iterator[Stage]:
    """Build props in a setting, given as MJCF, with its joints at the given positions."""
    materials = [
        f'<material name="{name}" rgba="{numbers(rgb)} 1" specular="{gloss}" emission="{glow}"/>'
        for paints, gloss, glow in ((_PAINTS, 0.5, 0.05), (_MATT, 0, 0), (_WALLS, 0, 0.25))
        for name, rgb in paints.items()
    ]
    meshes = [prop.mesh(_label(number)) for number, prop in enumerate(props)]
    world = _WORLD.format(
        **vars(lens),
        prop_group=_PROP_GROUP,
        assets="".join(materials + meshes),
        setting=setting,
        props="".join(prop.body(_label(number)) for number, prop in enumerate(props)),
    )
    textures = {
        "oak.png": planks((214, 184, 146), 4, 0.025),
        "floor.png": planks((150, 140, 130), 8, 0.07),
    }
    model = mujoco.MjModel.from_xml_string(world, textures)
    data = mujoco.MjData(model)
    for name, position in (joints or {}).items():
        data.joint(name).qpos = position
    mujoco.mj_forward(model, data)
    try:
        renderer = mujoco.Renderer(model, lens.height, lens.width)
    except (mujoco.FatalError, RuntimeError) as error:
        raise no_opengl(error) from None
    with renderer:
        yield Stage(model, data, renderer, len(props))
