"""`hf:` models: weights run in this process by transformers, one request at a time."""

import gc
import re
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from vqa_harness.core.errors import FatalError, InputError, RequestError, unknown_name
from vqa_harness.core.request import MediaLimits, Request
from vqa_harness.core.usage import Usage
from vqa_harness.models import options
from vqa_harness.models.base import Connection, ModelSettings, Provider, Reply
from vqa_harness.models.providers.hf import conversation
from vqa_harness.models.providers.hf.weights import Weights, check_source, first_line, load_weights
from vqa_harness.models.traits import traits
from vqa_harness.system.extras import require

DTYPES = ("auto", "bfloat16", "float16", "float32")
OPTIONS = ("temperature", "max_tokens", "dtype", "device", "trust_remote_code")
SECTIONS = ("processor", "template", "generation")
REASONING_TOKENS = 32_768
UNKNOWN_TOKENS = 8_192
PLAIN_TOKENS = 2_048
# A model of under a billion parameters that has not answered by now is going round in circles.
TINY_TOKENS = 128

_TINY = re.compile(r"(?<![\d.])(?:\d{2,3}m|0\.\db)\b", re.IGNORECASE)
_RESERVED = {
    **dict.fromkeys(f"processor.{name}" for name in ("text", "images", "return_tensors")),
    **dict.fromkeys(f"template.{name}" for name in ("messages", "add_generation_prompt")),
    "generation.num_return_sequences": None,
    "generation.temperature": "--temperature",
    "generation.do_sample": "--temperature",
    "generation.max_new_tokens": "--max-tokens",
    "generation.max_length": "--max-tokens",
    "generation.max_time": "--timeout",
}
_BY_EFFORT = [f"template.{name}" for name in ("enable_thinking", "thinking", "reasoning_effort")]


class LocalModel:
    concurrency = 1

    def __init__(self, settings: ModelSettings, connection: Connection) -> None:
        options.check_options(settings, connection, OPTIONS)
        _check(settings)
        self._max_tokens = settings.max_tokens or _default_max_tokens(settings)
        self.settings = replace(settings, max_tokens=self._max_tokens)
        self.limits = MediaLimits(max_images=settings.max_images or MediaLimits.max_images)
        self._connection = connection
        self._weights: Weights | None = None
        self._busy = threading.Lock()
        self._closing = threading.Event()

    def start(self) -> None:
        require("hf", "torch", "transformers", "accelerate")
        self._closing.clear()
        self._weights = load_weights(self.settings, self._connection)

    def ask(self, request: Request) -> Reply:
        import jinja2
        import torch

        with self._busy:
            if self._weights is None:
                raise FatalError("The model is not loaded.")
            try:
                return self._generate(self._weights, request)
            except torch.OutOfMemoryError:
                problem = "The GPU ran out of memory. Lower --frames, or use a smaller --dtype."
            except (ValueError, TypeError, IndexError, RuntimeError, jinja2.TemplateError) as error:
                problem = f"{self.settings.spec} failed on this item: {first_line(error)}"
            # Outside the handler, whose traceback holds the tensors.
            torch.cuda.empty_cache()
            raise RequestError(problem)

    def forget(self, video: Path) -> None:
        """No copy is kept."""

    def close(self) -> None:
        self._closing.set()
        with self._busy:
            if self._weights is not None:
                import torch

                self._weights = None
                gc.collect()
                torch.cuda.empty_cache()

    def _generate(self, weights: Weights, request: Request) -> Reply:
        import torch

        tokenizer, chat = weights.processor.tokenizer, conversation.write_request(request)
        schema = conversation.call_format(weights, self.settings.name) if request.tools else None
        generation = dict(weights.generation_arguments)
        if request.tools and request.must_answer:
            marks = [i for text, i in tokenizer.get_added_vocab().items() if "tool_call" in text]
            generation["suppress_tokens"] = [*generation.get("suppress_tokens", ()), *marks] or None
        inputs = weights.processor.apply_chat_template(
            **chat,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=dict(weights.processor_arguments),
            **weights.template_arguments,
        ).to(weights.model.device, dtype=weights.model.dtype)
        prompt = inputs["input_ids"][0].tolist()
        room = self._room(weights, len(prompt))
        deadline = time.monotonic() + (self._connection.timeout or float("inf"))

        def interrupted(ids: Any, *_: Any, **__: Any) -> Any:
            stop = self._closing.is_set() or time.monotonic() > deadline
            return torch.full((len(ids),), stop, device=ids.device)

        with torch.inference_mode():
            output = weights.model.generate(
                **inputs, **generation, max_new_tokens=room, stopping_criteria=[interrupted]
            )
        written = output[0].tolist()[
            0 if weights.model.config.is_encoder_decoder else len(prompt) :
        ]
        ended = bool(written) and written[-1] in weights.end_tokens
        # How far a reply got by then depends on the machine, so it is no reply to score.
        if not ended and (self._closing.is_set() or time.monotonic() > deadline):
            raise RequestError("The model was stopped before it finished. Raise --timeout.")
        text, reasoning, thought = conversation.split_thinking(tokenizer, prompt, written)
        reply = Reply(text, "ok", reasoning, Usage(len(prompt), len(written), thought))
        if len(written) >= room and not ended:
            return replace(reply, status="truncated")
        reply = replace(reply, state={"reasoning_content": reasoning} if reasoning else None)
        if schema is None:
            return reply
        return conversation.with_tool_calls(
            reply, tokenizer, written, schema=schema, prefix=prompt, tools=chat["tools"]
        )

    def _room(self, weights: Weights, prompt_tokens: int) -> int:
        if weights.context_tokens is None:
            return self._max_tokens
        if prompt_tokens >= weights.context_tokens:
            raise RequestError(
                f"The request has {prompt_tokens:,} tokens, and the model's context holds "
                f"{weights.context_tokens:,}. Lower --frames or --max-images."
            )
        return min(self._max_tokens, weights.context_tokens - prompt_tokens)


PROVIDER = Provider(LocalModel, is_free=True)


def _check(settings: ModelSettings) -> None:
    check_source(settings.name)
    if settings.dtype not in (None, *DTYPES):
        raise unknown_name("dtype", settings.dtype, DTYPES)
    for section, arguments in (settings.extra_body or {}).items():
        if section not in SECTIONS or not isinstance(arguments, dict):
            raise InputError(
                f"For hf: models, --extra-body holds objects named {', '.join(SECTIONS)}, such as "
                """'{"processor": {"do_image_splitting": false}}'."""
            )
    options.check_extra_body(settings, _RESERVED, _BY_EFFORT)


def _default_max_tokens(settings: ModelSettings) -> int:
    model = traits(settings)
    if model.reasoning:
        return REASONING_TOKENS
    if _TINY.search(settings.name):
        return TINY_TOKENS
    return PLAIN_TOKENS if model.known else UNKNOWN_TOKENS
