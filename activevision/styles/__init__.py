"""Renderers paint scenes. They know shapes and roles, and nothing about tasks."""

from collections.abc import Callable

from PIL import Image

from activevision.scene import Scene
from activevision.styles import scaffold
from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.system import lazy


def _material(scene: Scene, width: int | None) -> Image.Image:
    # Imported when used, because it needs SciPy.
    picture: Image.Image = lazy.load(f"{__name__}.material").paint(scene, width=width)
    return picture


STYLES: dict[str, Callable[[Scene, int | None], Image.Image]] = {
    "material": _material,
    "scaffold": scaffold.paint,
}
DEFAULT_STYLE = "material"


def check_style(style: str) -> str:
    if style == "photo":
        raise InputError(
            'The "photo" style is paid and cannot be made twice. Write a release with '
            "`activevision generate --style photo`, and load it with data_dir."
        )
    if style not in STYLES:
        raise unknown_name("style", style, STYLES)
    return style


def render(scene: Scene, style: str, width: int | None = None) -> Image.Image:
    return STYLES[check_style(style)](scene, width)
