"""Does a photograph still show its scene?"""

from PIL import Image

from activevision.photo.findings import Finding
from activevision.scene import Scene


def compare(scene: Scene, photo: Image.Image) -> list[Finding]:
    raise RuntimeError
