"""An order's files, in a scratch folder of the process that waits for its answer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ml_backend.files import scratch_folder, write_atomically
from round_manager.jobs.orders import Order

NAME = "jobs"
PREFIX = f".{NAME}-draft-"


@dataclass(frozen=True)
class Ticket:
    order: Path

    @classmethod
    def find(cls, root: Path, name: str) -> Ticket | None:
        """The ticket of this name, while its answer is wanted."""
        parts = re.fullmatch(r"(\w+)-(\d+)", name, re.ASCII)
        ticket = cls(root / f"{PREFIX}{parts[1]}" / f"{parts[2]}.json") if parts else None
        return ticket if ticket and ticket.order.exists() else None

    @property
    def name(self) -> str:
        return f"{self.order.parent.name.removeprefix(PREFIX)}-{self.order.stem}"

    @property
    def answer(self) -> Path:
        return self.order.with_suffix(".answer")

    @property
    def progress(self) -> float:
        """From 0 to 1, which is reached with the answer."""
        if self.answer.exists():
            return 1
        with suppress(OSError):
            return min(float(self.order.with_suffix(".progress").read_bytes()), 0.99)
        return 0

    def report(self, progress: float) -> None:
        write_atomically(self.order.with_suffix(".progress"), b"%f" % progress, durable=False)


@contextmanager
def issued(root: Path, orders: Sequence[Order]) -> Iterator[list[Ticket]]:
    with scratch_folder(root, NAME) as folder:
        tickets = [Ticket(folder / f"{number}.json") for number in range(len(orders))]
        for ticket, order in zip(tickets, orders, strict=True):
            ticket.order.write_bytes(order.model_dump_json().encode())
        yield tickets
