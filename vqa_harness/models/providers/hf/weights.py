"""Loading a transformers model, and checking the user's arguments against what it takes."""

import json
import logging
import re
import warnings
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import InputError, unknown_name
from vqa_harness.models import options
from vqa_harness.models.base import Connection, ModelSettings
from vqa_harness.system.extras import require

log = logging.getLogger(__name__)

MAX_MESSAGE_CHARS = 300
ADAPTER_CONFIG = "adapter_config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/[\w.-]+)?")
_SWITCHES = ("enable_thinking", "thinking")


@dataclass(frozen=True)
class Weights:
    """A loaded model, with the arguments for each step of a request."""

    model: Any
    processor: Any
    processor_arguments: Mapping[str, Any]
    template_arguments: Mapping[str, Any]
    generation_arguments: Mapping[str, Any]
    end_tokens: frozenset[int]
    context_tokens: int | None
    has_tools: bool


def check_source(name: str) -> None:
    """A name that cannot be a repository on the Hub must be a folder with a model."""
    folder = Path(name).expanduser()
    has_model = any((folder / config).is_file() for config in ("config.json", ADAPTER_CONFIG))
    if not has_model and not _HUB_NAME.fullmatch(name):
        lack = (
            f"it holds no config.json or {ADAPTER_CONFIG}" if folder.is_dir() else "no such folder"
        )
        raise InputError(f"Cannot load {name}: {lack}.")


def load_weights(settings: ModelSettings, connection: Connection) -> Weights:
    """Everything that can be checked is checked before the weights are fetched."""
    extra = settings.extra_body or {}
    device = choose_device(connection.device)
    generation = _generation_arguments(settings, extra.get("generation", {}))
    source = str(Path(settings.name).expanduser()) if settings.name[0] == "~" else settings.name
    base = _base_model(source)
    processor = _processor(source, base, connection)
    template = getattr(processor, "chat_template", None)
    if not template or not hasattr(processor, "tokenizer"):
        raise InputError(
            f"{settings.name} is not a vision-language model with a chat template. "
            "Choose one, such as hf:HuggingFaceTB/SmolVLM-256M-Instruct."
        )
    variables = template_variables(template["default"] if isinstance(template, dict) else template)
    _check_names("template argument", extra.get("template", {}), variables)
    _check_names("processor argument", extra.get("processor", {}), _processor_names(processor))
    template_arguments = {**effort_arguments(settings, variables), **extra.get("template", {})}

    splits = getattr(getattr(processor, "image_processor", None), "do_image_splitting", False)
    if device == "cpu" and splits and "processor" not in extra:
        log.warning(
            "This model splits each image into tiles, which is slow on a CPU. For less detail and "
            """more speed: --extra-body '{"processor": {"do_image_splitting": false}}'"""
        )
    # Most CPUs have no fast half precision.
    dtype = settings.dtype or ("float32" if device == "cpu" else "auto")
    kind = _model_class(base or source, connection)
    model = _pretrained(kind, base or source, connection, dtype=dtype, device_map=device)
    model = _adapted(model, source) if base else model
    log.info("Loaded %s on %s as %s.", settings.name, model.device, model.dtype)
    ends = generation.get("eos_token_id", model.generation_config.eos_token_id)
    ends = processor.tokenizer.eos_token_id if ends is None else ends
    return Weights(
        model=model,
        processor=processor,
        processor_arguments=extra.get("processor", {}),
        template_arguments=template_arguments,
        generation_arguments={**generation, "eos_token_id": ends},
        end_tokens=frozenset(ends if isinstance(ends, list) else [ends]),
        context_tokens=getattr(model.config.get_text_config(), "max_position_embeddings", None),
        has_tools="tools" in variables,
    )


def choose_device(asked: str | None) -> str:
    """A value for `device_map`, where "auto" spreads a model over the GPUs."""
    import torch

    if asked in (None, "auto"):
        if torch.cuda.is_available():
            return "auto"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        torch.zeros(1, device=asked).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"--device {asked} cannot be used: {first_line(error)}\n"
            "Leave it out, or name one that this machine has, such as cpu or cuda:0."
        ) from None
    return str(asked)


def template_variables(template: str) -> set[str]:
    """The names in a chat template's code, leaving out its text and its strings."""
    code = " ".join(re.findall(r"\{[{%].*?[%}]\}", template, re.DOTALL))
    code = re.sub(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", "", code)
    return set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", code))


def effort_arguments(settings: ModelSettings, variables: Collection[str]) -> dict[str, Any]:
    """The template's own way to say the effort. A switch has two efforts, so a sweep has two."""
    if settings.effort is None:
        return {}
    thinks = settings.effort != "none"
    arguments: dict[str, Any] = {name: thinks for name in _SWITCHES if name in variables}
    if "reasoning_effort" in variables and (thinks or not arguments):
        return {**arguments, "reasoning_effort": settings.effort}
    options.check_effort(settings, ("none", "high") if arguments else ())
    return arguments


def first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:MAX_MESSAGE_CHARS]


def _generation_arguments(settings: ModelSettings, extra: Mapping[str, Any]) -> dict[str, Any]:
    import transformers

    _check_names("generation argument", extra, transformers.GenerationConfig().to_dict())
    if settings.temperature:
        return {"do_sample": True, "temperature": settings.temperature, **extra}
    if sampling := [name for name in ("top_p", "top_k", "min_p", "typical_p") if name in extra]:
        raise InputError(f"{sampling[0]} does nothing in greedy decoding. Set --temperature too.")
    return {"do_sample": False, **extra}


def _processor_names(processor: Any) -> set[str]:
    from transformers import processing_utils

    kinds = [processing_utils.TextKwargs, processing_utils.ImagesKwargs]
    kinds.append(getattr(getattr(processor, "image_processor", None), "valid_kwargs", object))
    kinds += getattr(processor, "valid_processor_kwargs", kinds[0]).__annotations__.values()
    names = {name for kind in kinds for name in getattr(kind, "__annotations__", ())}
    return names | {"text_kwargs", "images_kwargs"}


def _check_names(kind: str, given: Mapping[str, Any], known: Collection[str]) -> None:
    # transformers would warn about most of these at best, and go on without them.
    for name in given:
        if name not in known:
            raise unknown_name(kind, name, sorted(known))


def _base_model(source: str) -> str | None:
    """The model that a peft adapter was trained on. None for a whole model."""
    from transformers.utils.peft_utils import find_adapter_config_file

    try:
        path = None if Path(source, "config.json").is_file() else find_adapter_config_file(source)
        base = path and json.loads(Path(path).read_bytes()).get("base_model_name_or_path")
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"Cannot load {source}: {first_line(error)}") from None
    if path is None:
        return None
    if not base:
        raise InputError(f"{path} names no model in base_model_name_or_path. Put it there.")
    require("hf", "peft")
    return str(base)


def _processor(source: str, base: str | None, connection: Connection) -> Any:
    """An adapter's own processor, if it was saved with one, may have another chat template."""
    from transformers import AutoProcessor

    if base is None:
        return _pretrained(AutoProcessor, source, connection)
    with suppress(InputError):
        if hasattr(own := _pretrained(AutoProcessor, source, connection), "tokenizer"):
            return own
    return _pretrained(AutoProcessor, base, connection)


def _adapted(model: Any, adapter: str) -> Any:
    import peft

    with warnings.catch_warnings():
        # peft would go on without them, and the base model's score would pass for the adapter's.
        warnings.filterwarnings("error", "Found missing adapter keys")
        try:
            return peft.PeftModel.from_pretrained(model, adapter)
        except (OSError, ValueError, RuntimeError, UserWarning) as error:
            raise InputError(f"Cannot load the adapter {adapter}: {first_line(error)}") from None


def _model_class(source: str, connection: Connection) -> Any:
    import transformers

    config = _pretrained(transformers.AutoConfig, source, connection)
    offered = getattr(config, "auto_map", {}) if connection.trust_remote_code else {}
    names = ("AutoModelForImageTextToText", "AutoModelForCausalLM", "AutoModel")
    return getattr(transformers, next((name for name in names if name in offered), names[0]))


def _pretrained(kind: Any, source: str, connection: Connection, **more: Any) -> Any:
    try:
        return kind.from_pretrained(source, trust_remote_code=connection.trust_remote_code, **more)
    except (OSError, ValueError, ImportError, RuntimeError) as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{source} runs code from its own repository. If you trust it, pass "
                "--trust-remote-code."
            ) from None
        raise InputError(f"Cannot load {source}: {first_line(error)}") from None
