"""Report the progress of long jobs, whoever is watching."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

type Say = Callable[[str], None]
"""Shows one line to the user."""


class Track(Protocol):
    def __call__[Item](self, items: Sequence[Item], step: str, /) -> Iterable[Item]: ...


def silently[Item](items: Sequence[Item], _step: str, /) -> Iterable[Item]:
    return items


def on_terminal[Item](items: Sequence[Item], step: str, /) -> Iterable[Item]:
    """A progress bar on standard error, which leaves standard output to the results."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, step, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """One line on standard error that is rewritten, or in a log, a line for each new step."""
    from rich.console import Console
    from rich.text import Text

    console, steps = Console(stderr=True), [""]

    def show(line: str) -> None:
        status.update(Text(line))
        if not console.is_terminal and steps[-1] != (step := line.rstrip("0123456789 of")):
            steps.append(step)
            console.print(Text(line), soft_wrap=True)

    with console.status("") as status:
        yield show


def some_of(items: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    return ", ".join(items[:5]) + (f" and {len(items) - 5} more" if len(items) > 5 else "")
