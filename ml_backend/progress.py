"""How long jobs report progress, whoever is watching."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    def __call__(self, items: Sequence[Item], step: str, /) -> Iterable[Item]: ...


def silently(items: Sequence[Item], _step: str, /) -> Iterable[Item]:
    return items


def on_terminal(items: Sequence[Item], step: str, /) -> Iterable[Item]:
    """A progress bar on standard error, which leaves standard output to the results."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, step, console=console, transient=True, disable=not console.is_terminal)
