"""What a host's intact environments can give to a new one, so that it need not be sent."""

from pydantic import BaseModel, ValidationError

from gpulab.base.version import Version
from gpulab.fetch.file import File
from gpulab.plan.facts import HostFacts


class _Offer(BaseModel):
    python: str
    wheels: dict[str, bool]  # By identity: whether it suits any Python.
    archives: list[str]


class Offers:
    """The host proves each by its hash when it builds, and gets the file after all if that fails."""

    def __init__(self, facts: HostFacts) -> None:
        self._offers: dict[str, _Offer] = {}
        for build in filter(facts.intact, sorted(facts.offers)):
            try:
                self._offers[build] = _Offer.model_validate_json(facts.offers[build])
            except ValidationError:
                continue

    @property
    def builds(self) -> list[str]:
        return list(self._offers)

    @property
    def archives(self) -> set[str]:
        return {name for offer in self._offers.values() for name in offer.archives}

    def has_wheel(self, file: File, python: str) -> bool:
        series = str(Version(python).series)
        having = (offer for offer in self._offers.values() if file.identity in offer.wheels)
        return any(offer.python == series or offer.wheels[file.identity] for offer in having)
