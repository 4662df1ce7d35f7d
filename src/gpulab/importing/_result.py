"""What an import comes to, as JSON and as text."""

import textwrap
from dataclasses import dataclass
from typing import Any

from gpulab.importing._entries import Note
from gpulab.importing._trial import Keys
from gpulab.importing._writing import as_comments, as_yaml


@dataclass(frozen=True)
class Imported:
    stack: Keys
    notes: list[Note]
    error: str  # Why it does not lock.

    @property
    def lost(self) -> list[Note]:
        return [each for each in self.notes if each.lost]

    def as_json(self) -> dict[str, Any]:
        notes = [
            {
                "line": each.line.number,
                "text": each.line.text,
                "action": each.action,
                "why": each.why,
                "lost": each.lost,
            }
            | ({"file": each.line.file} if each.line.file else {})
            for each in self.notes
        ]
        return {
            "whole": not (self.lost or self.error),
            "stack": self.stack,
            "notes": notes,
            "locks": not self.error,
            "error": self.error,
        }

    def losses(self, source: str) -> list[str]:
        """Lines of text. There are none for a whole stack."""
        lines = "1 line" if len(self.lost) == 1 else f"{len(self.lost)} lines"
        heading = f"This stack is not whole. The code may miss what it lost of {lines} of {source}:"
        return [heading, *_described(self.lost, source)] if self.lost else []

    def as_text(self, name: str, source: str, partial: bool) -> str:
        """Valid YAML as a whole, so that it can be saved as a versions file."""
        losses, others = self.losses(source), _described([each for each in self.notes if not each.lost], source)
        between = ["", "Other notes:"] if losses and others else []
        inside = ["Not whole. It lost:", *(f"    {each.line.text}" for each in self.lost)] if losses and partial else []
        return f"{as_comments([*losses, *between, *others])}stacks:\n{as_yaml(name, self.stack, comments=inside)}"


def _described(notes: list[Note], source: str) -> list[str]:
    lines = []
    for note in notes:
        lines.append(f"{note.line.file or source}:{note.line.number}: {note.action}: {note.line.text}")
        lines += textwrap.wrap(note.why, 108, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
    return lines
