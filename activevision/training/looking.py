"""The looking tools as an environment for TRL, with the words and the budget of `run --tools`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PIL import Image

from vqa_harness.core.benchmark import DEFAULT_TOOL_CALLS, Originals, PromptOptions, Variant
from vqa_harness.core.errors import InputError
from vqa_harness.core.message import Tool, ToolCall
from vqa_harness.core.options import parse
from vqa_harness.core.request import Request
from vqa_harness.media.pictures import as_rgb
from vqa_harness.tools.conversation import Conversation


def environment(
    tools: str = "zoom", coordinates: str = "source", max_tool_calls: int = DEFAULT_TOOL_CALLS
) -> Callable[[], Any]:
    """An `environment_factory` for TRL. The arguments are those of `run`.

    The tools cut from a row's own picture, so give `dataset` a `width` of None for full detail.
    A call earns nothing by itself.
    """
    given = {"tools": tools, "coordinates": coordinates, "max_tool_calls": max_tool_calls}
    options = parse(PromptOptions, given)
    offered = _conversation(options, [Image.new("RGB", (1, 1))]).request.tools
    if not offered:
        raise InputError(f"tools={tools!r} names no tool for pictures. Use zoom, or all.")
    # TRL offers each public method of the class as a tool.
    methods = {tool.name: _method(tool) for tool in offered}
    return partial(type("LookingEnvironment", (_Rollout,), methods), options)


class _Rollout:
    def __init__(self, options: PromptOptions) -> None:
        self._options = options

    def reset(self, images: Sequence[Image.Image], **row: Any) -> str:
        """Begin with no marks and a full budget. TRL adds the text to the question."""
        self._conversation = _conversation(self._options, images)
        return self._conversation.request.text

    def _call(self, name: str, arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
        result, _ = self._conversation.result(ToolCall(name, arguments))
        pictures = [{"type": "image", "image": image} for image in result.images]
        return [*pictures, {"type": "text", "text": result.text}]


def _conversation(options: PromptOptions, images: Sequence[Image.Image]) -> Conversation:
    originals = Originals([partial(as_rgb, each) for each in images], [i.size for i in images])
    return Conversation(originals, Variant(options), Request(""))


def _method(tool: Tool) -> Callable[..., Any]:
    """transformers reads a tool's schema from a function's signature, types and docstring."""

    def method(self: _Rollout, /, **arguments: Any) -> list[dict[str, Any]]:
        return self._call(tool.name, arguments)

    schemas = tool.parameters["properties"]
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)]
    types = {name: _python_type(schema) for name, schema in schemas.items()}
    for name, kind in types.items():
        default = inspect.Parameter.empty if name in tool.parameters["required"] else 0
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind
            )
        )
    method.__name__ = tool.name
    method.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    method.__annotations__ = types
    method.__doc__ = f"{tool.description}\n\nArgs:\n" + "".join(
        f"    {name}: {schema['description']}\n" for name, schema in schemas.items()
    )
    return method


def _python_type(schema: Mapping[str, Any]) -> Any:
    if schema["type"] == "array":
        return list.__class_getitem__(_python_type(schema["items"]))
    return {"number": float, "integer": int}[schema["type"]]
