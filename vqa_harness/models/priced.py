"""A model whose every call says what it cost, whether or not it gave a reply."""

from dataclasses import dataclass, replace

from vqa_harness.core.errors import ModelError
from vqa_harness.core.request import Request
from vqa_harness.core.usage import Usage
from vqa_harness.models.base import Model, Reply
from vqa_harness.models.prices import Price, cost_of


@dataclass(frozen=True)
class PricedModel:
    """The user's `price` comes first, then the cost that the model reports, then the list's."""

    model: Model
    price: Price | None = None

    def ask(self, request: Request) -> Reply:
        try:
            reply = self.model.ask(request)
        except ModelError as error:
            error.cost = self.cost(error.usage, error.cost)
            raise
        return replace(reply, cost=self.cost(reply.usage, reply.cost))

    def cost(self, usage: Usage | None, reported: float | None = None) -> float | None:
        if usage and (reported is None or self.price):
            return cost_of(self.model.settings, usage, self.price)
        return reported
