"""Sizes above which input gets a quick refusal."""

MAX_REPLY_BYTES = 10_000_000
MAX_FILE_BYTES = 300_000_000  # of a table or a prompt, once it is unpacked
MAX_OPTIONS = 26
MAX_IMAGE_PIXELS = 100_000_000
MAX_JSON_DEPTH = 100
MAX_RUN_ITEMS = 1_000_000
MAX_TOOL_CALLS = 1000
MAX_REPEATS = 10_000
MAX_FRAMES = 10_000
MAX_TIMEOUT_S = 1_000_000
# Longer reasoning is stored without its middle.
MAX_REASONING_CHARS = 1_000_000


def is_oversized(reply: str) -> bool:
    """Whether a reply is above the limit, measured as UTF-8."""
    if len(reply) > MAX_REPLY_BYTES:
        return True
    return len(reply.encode("utf-8", "surrogatepass")) > MAX_REPLY_BYTES
