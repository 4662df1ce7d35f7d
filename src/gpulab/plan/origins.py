"""Who set each stack of a host, and what it was before, so that a checkout which is behind cannot undo that."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, timedelta
from functools import cache
from typing import Any

from packaging.version import InvalidVersion, Version
from pydantic import AwareDatetime, TypeAdapter, ValidationError

from gpulab.base.errors import GpulabError
from gpulab.base.text import listed
from gpulab.plan import records
from gpulab.plan.checkout import Revision
from gpulab.plan.host import Host
from gpulab.plan.steps import Description

GRACE = timedelta(days=14)  # For so long, the build of a stack that prune.yml withdrew stays.
_MOST_STATES, _MOST_CHECKOUTS = 10, 20
ABSENT = ""  # The `wanted` of a stack that the host does not have.


@dataclass(frozen=True)
class State:
    wanted: str
    items: dict[str, str]  # What the user chose, such as "pandas": "2.3.1".
    who: str
    at: AwareDatetime
    known_to: dict[str, Revision | None] = field(default_factory=dict)  # The checkouts that have asked for it.
    withdrawn: dict[str, Any] | None = None  # The stack that the name led to.


class BehindError(GpulabError):
    """This checkout would undo what another has done."""


@cache
def codec() -> TypeAdapter[dict[str, list[State]]]:
    return TypeAdapter(dict[str, list[State]])


def _is_lower(version: str, other: str) -> bool:
    try:
        return Version(version) < Version(other)
    except InvalidVersion:
        return False


def _steps_back(current: State, earlier: list[State], new: State) -> Iterator[str]:
    """What in a change could be the work of an older checkout. What only adds or moves on cannot be."""
    if new.wanted == ABSENT:
        yield "withdraw it"
    elif current.wanted == ABSENT:
        yield from ["bring it back"] * bool(earlier)
    else:
        yield from (f"remove {key}" for key in current.items if key not in new.items)
        for key, value in new.items.items():
            now = current.items.get(key)
            if value != now and (_is_lower(value, now or "") or any(each.items.get(key) == value for each in earlier)):
                yield f"take {key} back" if now is not None else f"bring {key} back"


class Origins:
    """For each name, the states that runs have asked of this host. A state is written down before the work starts."""

    def __init__(self, host: Host) -> None:
        self.host, self.checkout = host, host.checkout
        try:
            self._found = codec().validate_json(host.facts.origins)
        except ValidationError:  # There are none yet, or they are damaged and start anew.
            self._found = {}
        self._states = dict(self._found)

    @property
    def to_write(self) -> str:
        return "" if self._states == self._found else codec().dump_json(self._states).decode()

    def _live(self, name: str) -> str:
        record = records.history(self.host.facts.published, name)
        return str(record["held"] or record["stack"]["wanted"]) if record.get("stack") else ABSENT

    def _until(self, name: str, live: str) -> list[State]:
        """Up to the state that the host is in. Any later one is of a run that did not get there."""
        states = self._states.get(name.lower(), [])
        return states[: max((place + 1 for place, each in enumerate(states) if each.wanted == live), default=0)]

    def _is_known(self, state: State) -> bool:
        revisions = filter(None, state.known_to.values())
        return self.checkout.id in state.known_to or any(self.checkout.descends_from(r, state.at) for r in revisions)

    def _put(self, name: str, states: list[State], place: int) -> None:
        """Store them, with this checkout among those that know one of them."""
        state = states[place]
        if self.checkout.id not in state.known_to:
            known_to = [*state.known_to.items(), (self.checkout.id, self.checkout.revision)]
            states[place] = replace(state, known_to=dict(known_to[-_MOST_CHECKOUTS:]))
        self._states[name.lower()] = states[-_MOST_STATES:]

    def _new(self, wanted: str, items: dict[str, str], withdrawn: Description | None = None) -> State:
        return State(wanted, items, self.checkout.who, self.checkout.now, withdrawn=withdrawn and dict(withdrawn))

    def _refusal(self, name: str, live: str, new: State) -> GpulabError | None:
        if not (states := self._until(name, live)) or self.host.settings.overrule:
            return None
        *earlier, current = states
        steps = list(_steps_back(current, earlier, new))
        steps = steps or ["return to an earlier lock"] * any(each.wanted == new.wanted for each in earlier)
        if not steps or self._is_known(current):
            return None
        return BehindError(
            f"Nothing was changed. {name} was last set on {current.at.astimezone(UTC):%Y-%m-%d at %H:%M} UTC by "
            f"{current.who}. This checkout has never had that change, and would {listed(steps[:5])}.",
            "Get their change first (git pull). To undo it on purpose, run once with -e gpulab_overrule=true.",
        )

    def _move(self, name: str, live: str, new: State) -> None:
        states, past = list(self._states.get(name.lower(), [])), self._until(name, live)
        if new.wanted == live and past:
            self._put(name, states, len(past) - 1)
        elif states[len(past) :] and states[-1].wanted == new.wanted != ABSENT:  # It has been tried before.
            self._put(name, states, -1)
        else:
            self._put(name, [*past, new], -1)

    def ask(self, name: str, wanted: str, items: dict[str, str], withdrawn: Description | None = None) -> None:
        """Note what this run makes of a stack, or refuse it."""
        live, new = self._live(name), self._new(wanted, items, withdrawn)
        if wanted != live and (error := self._refusal(name, live, new)):
            raise error
        self._move(name, live, new)

    def ask_driver(self, name: str, pin: str, replaces: bool) -> None:
        """A checkout whose pin leaves the driver as it is does not count."""
        states, new = self._states.get(name, []), self._new(pin, {"its version": pin.removeprefix(">=")})
        live = states[-1].wanted if states else pin
        if replaces and pin != live and (error := self._refusal(name, live, new)):
            raise error
        if replaces or pin == live:
            self._move(name, live, new)

    def is_behind(self, name: str, wanted: str) -> bool:
        live = self._live(name)
        states = self._until(name, live)
        return wanted != live and any(each.wanted == wanted for each in states) and not self._is_known(states[-1])

    def choices(self, name: str) -> dict[str, str] | None:
        """What the user had chosen for the live build, if the host knows."""
        states = self._until(name, self._live(name))
        return states[-1].items if states else None

    def awaited(self, name: str) -> str:
        """The `wanted` of a recent run that has not moved the name."""
        later = self._states.get(name.lower(), [])[len(self._until(name, self._live(name))) :]
        return later[-1].wanted if later and later[-1].at + GRACE > self.checkout.now else ""

    def removed(self, name: str) -> None:
        """On request, and with its builds."""
        self._put(name, [*self._until(name, self._live(name)), self._new(ABSENT, {})], -1)

    def has(self, name: str) -> bool:
        return name.lower() in self._states

    def withdrawn(self) -> list[tuple[Description, AwareDatetime]]:
        """The stacks that can still be had back, each with the time until which it can."""
        last = (found[-1] for name in self._states if (found := self._until(name, ABSENT)))
        kept: list[tuple[Any, AwareDatetime]] = [(each.withdrawn, each.at + GRACE) for each in last if each.withdrawn]
        return [(stack, end) for stack, end in kept if end > self.checkout.now]
