"""Whether work on a GPU failed because others have the card. An error's words never say so alone: nvidia-smi has to."""

import re
from collections.abc import Iterable

from gpulab.instack import programs
from gpulab.instack.smi import NEEDED_MIB, why_taken
from gpulab.verify.seen import Card, Stage

# A faulty card, an unlicensed vGPU and a wrong cuDNN give these too.
NO_ROOM = re.compile(
    r"OUT_OF_MEMORY|out of memory|ResourceExhausted|RESOURCE_EXHAUSTED|ALLOC_FAILED|DEVICE_UNAVAILABLE"
    r"|busy or unavailable"
)
_WORKING_MIB = 1000  # For a small model, beside the CUDA context.


def _is_crowded(card: Card) -> bool:
    """Others have left room to start, and too little to work."""
    free, total = card["free_mib"], card.get("total_mib")
    if free is None or total is None:  # As for a MIG instance.
        return free is None and bool(card.get("jobs"))
    return bool(total - free >= NEEDED_MIB and free < NEEDED_MIB + max(_WORKING_MIB, card.get("share", 0) * total))


def lacked_room(said: str, cards: Iterable[Card]) -> bool:
    """Of work that has other ways to fail, or that used several cards."""
    return bool(NO_ROOM.search(said)) and any(why_taken(card) or _is_crowded(card) for card in cards)


def was_kept_out(stage: Stage, cards: Iterable[Card] = ()) -> bool:
    """Of a stage that failed. `cards` are as they were before it, and its own `cards` as they were after it."""
    if stage["error"] == programs.ending(programs.TIMED_OUT):
        return False  # A full card does not hang, and what hangs in the driver keeps its memory.
    after = stage.get("cards", [])
    # On a full card, cuDNN and cuBLAS fail with all kinds of messages.
    all_taken = bool(after) and all(map(why_taken, after))
    return all_taken or lacked_room(stage["error"] + stage["log"], [*cards, *after])
