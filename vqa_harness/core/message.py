"""The turns of a conversation, and the tools that a model may call in it."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from PIL import Image


@dataclass(frozen=True)
class Picture:
    """An encoded image, without metadata, as it goes over the wire."""

    data: bytes = field(repr=False)
    mime: str
    width: int
    height: int

    def base64(self) -> str:
        return base64.b64encode(self.data).decode("ascii")

    def data_url(self) -> str:
        return f"data:{self.mime};base64,{self.base64()}"

    def decode(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data)).convert("RGB")


@dataclass(frozen=True)
class Tool:
    """A tool as a model is told of it. `parameters` is the JSON Schema of its arguments."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """`arguments` is the model's raw text where that is not a JSON object."""

    name: str
    arguments: Mapping[str, Any] | str
    id: str = ""


@dataclass(frozen=True)
class Message:
    """One turn. Its media come before its text.

    An assistant's turn may hold `tool_calls`, and a `state`: the JSON that its provider must get
    back unchanged, such as signed thinking. A tool's turn is the result of the call in `answers`.
    """

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    pictures: tuple[Picture, ...] = ()
    video: Path | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    state: Any = field(default=None, repr=False)

    @property
    def images(self) -> list[Image.Image]:
        """The pictures as PIL images."""
        return [picture.decode() for picture in self.pictures]
