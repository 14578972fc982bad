"""Reads what `cell --json` prints."""

from collections.abc import Iterable, Iterator

from harbor.models.agent.context import AgentContext, ModelUsage
from pydantic import BaseModel, ValidationError


class Event(BaseModel):
    """The fields of the `usage` and `end` events that the adapter needs."""

    type: str

    model: str = ""
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None

    reason: str = ""
    error: str = ""
    denied: int = 0


def parse(lines: Iterable[str | bytes]) -> Iterator[Event]:
    """Yield the events. A cell that was killed may have left half a line, which is passed over."""
    for line in lines:
        try:
            yield Event.model_validate_json(line)
        except ValidationError:
            continue


def summarise(events: Iterable[Event], context: AgentContext) -> None:
    """Fill in what a run used, and how it ended."""
    requests: list[Event] = []
    for event in events:
        if event.type == "usage":
            requests.append(event)
        elif event.type == "end":
            context.metadata = {"reason": event.reason, "denied": event.denied}
    total = _add(requests)
    context.n_input_tokens, context.n_cache_tokens = total.n_input_tokens, total.n_cache_tokens
    context.n_output_tokens, context.cost_usd = total.n_output_tokens, total.cost_usd
    context.model_usage = {
        model.replace(":", "/", 1): _add([request for request in requests if request.model == model])
        for model in sorted({request.model for request in requests})
    }


def _add(requests: list[Event]) -> ModelUsage:
    """Add requests up. The cost is unknown if that of any of them is, since a part would pass for the whole."""
    costs = [request.cost for request in requests if request.cost is not None]
    return ModelUsage(
        n_input_tokens=sum(request.input_tokens for request in requests),
        n_cache_tokens=sum(request.cached_tokens for request in requests),
        n_output_tokens=sum(request.output_tokens for request in requests),
        cost_usd=sum(costs) if len(costs) == len(requests) else None,
    )
