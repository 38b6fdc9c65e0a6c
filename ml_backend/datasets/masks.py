"""Decide, for a set of masks as a whole, which colour is the ground and which are classes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import ImageColor

from label_config.marks import Mark, Markup
from label_config.vocabulary import UnclearClasses
from ml_backend.datasets.colours import (
    BLACK,
    TRANSPARENT,
    WHITE,
    Paint,
    Survey,
    distances,
    painted,
    survey,
)
from ml_backend.errors import UnreadablePhoto
from ml_backend.photos.pictures import Colour
from ml_backend.progress import Track
from ml_backend.threads import in_parallel

SAME = 32
"""A noisy mask's colour is another mask's if no channel differs by more."""
IGNORE = "255 (ignore)"


class MaskSet:
    def __init__(self, paths: Sequence[Path], named: Sequence[str], ours: bool, track: Track):
        """Survey the masks. The user has `named` the wound's colours, or `ours` wrote them."""
        self._surveys: dict[Path, Survey] = {}
        self._faults: dict[Path, str] = {}
        for path, found in zip(paths, in_parallel(_try, paths, track, "Surveying"), strict=True):
            if isinstance(found, Survey):
                self._surveys[path] = found
            else:
                self._faults[path] = found
        self._meant = _meant_colours(self._surveys.values())
        self._names = self._name_colours()
        chosen = {name: self._colour_called(name) for name in named}
        self._grounds = self._find_grounds(set(filter(None, chosen.values())), ours)
        self._settle_classes(merge=not named)
        self.named = [self._names[colour] if colour else name for name, colour in chosen.items()]
        """The user's choice, in the names that the classes have."""

    def describe(self) -> str:
        grounds = sorted({self._names[each] for each in self._grounds.values()})
        text = f"Ground: {', '.join(grounds) or 'none'}."
        framed = [
            path.name
            for path, found in self._surveys.items()
            if not any(p.edge for p in found.paints if self._meant[p] == self._grounds[path])
        ]
        if framed:
            text += f" {len(framed)} masks have none of it at their edge, such as {framed[0]}."
        return text

    def markup(self, path: Path) -> Markup:
        if path in self._faults:
            return Markup(fault=self._faults[path])
        classes = defaultdict(list)
        for paint in self._marked(path):
            classes[self._names[self._meant[paint]]].append(paint.colour)
        found = self._surveys[path]

        def mark(name: str) -> Mark:
            return Mark(name, lambda _: painted(path, found, classes[name]))

        return Markup(list(map(mark, classes)), complete=True, sizes=frozenset([found.size]))

    def _marked(self, path: Path) -> list[Paint]:
        return [p for p in self._surveys[path].paints if self._meant[p] != self._grounds[path]]

    def _name_colours(self) -> dict[Colour, str]:
        """A palette's index where the whole set agrees on it, and else the grey level or colour."""
        pairs = {(colour, paint.index) for paint, colour in self._meant.items()}
        names = {colour: _name(colour) for colour, _ in pairs}
        if len(pairs) == len(names) == len({index for _, index in pairs} - {None}):
            return {colour: str(index) for colour, index in pairs}
        return names

    def _colour_called(self, name: str) -> Colour | None:
        for colour, own in self._names.items():
            if own == name.casefold():
                return colour
        with suppress(ValueError):
            wanted = (int(name),) * 3 if name.isdecimal() else ImageColor.getrgb(name)[:3]
            nearest = min(self._names, key=lambda colour: distances(colour, wanted))
            return nearest if distances(nearest, wanted) <= SAME * (max(wanted) > SAME) else None
        return None

    def _find_grounds(self, chosen: Collection[Colour], ours: bool) -> dict[Path, Colour]:
        """Each mask's ground. Masks that share no colour with the rest get one of their own."""
        grounds: dict[Path, Colour] = {}
        edges = {path: Counter[Colour]() for path in self._surveys}
        for path, found in self._surveys.items():
            for paint in found.paints:
                edges[path][self._meant[paint]] += paint.edge  # type: ignore[assignment]
        clear = {path: each for path, each in edges.items() if TRANSPARENT in each}
        for left in (clear, {path: each for path, each in edges.items() if path not in clear}):
            while left:
                ground = BLACK if ours else self._ground_of(list(left.values()), chosen)
                used = {colour for each in left.values() if ground in each for colour in each}
                taken = [path for path, each in left.items() if used & each.keys()] or list(left)
                grounds |= dict.fromkeys(taken, ground)
                left = {path: each for path, each in left.items() if path not in grounds}
        self._names.setdefault(BLACK, "0")
        return grounds

    def _ground_of(self, edges: Sequence[Counter[Colour]], chosen: Collection[Colour]) -> Colour:
        """The colour that most of the masks' edges have. Black needs less of them than others."""
        total = Counter[Colour]()
        for each in edges:
            total.update(each)
        ground, edge = next(((c, e) for c, e in total.most_common() if c not in chosen), (BLACK, 0))
        least = 0.5 if ground in (BLACK, TRANSPARENT) else 0.75 if len(total) > 1 else 2
        if chosen or edge >= least * len(edges):
            return ground
        listed = ", ".join(sorted(self._names[colour] for colour in total))
        raise UnclearClasses(
            f"its masks have the colours {listed}, and none is plainly the ground. "
            "Name the wound's with --label"
        )

    def _settle_classes(self, merge: bool) -> None:
        """Set a palette's ignore class apart, and join what is one class in several encodings."""
        marked = {path: self._marked(path) for path in self._surveys}
        classes = {self._meant[paint] for paints in marked.values() for paint in paints}
        ignored = {self._meant[p] for paints in marked.values() for p in paints if p.index == 255}
        if classes - ignored:
            self._names |= dict.fromkeys(ignored, IGNORE)
        by_encoding = defaultdict(set)
        for path, paints in marked.items():
            for colour in (self._meant[paint] for paint in paints):
                way = self._surveys[path].encoding, self._grounds[path]
                by_encoding[way].add(WHITE if colour == (1, 1, 1) else colour)
        if merge and all(len(each) < 2 for each in (*marked.values(), *by_encoding.values())):
            joined = " or ".join(sorted({self._names[colour] for colour in classes}))
            self._names |= dict.fromkeys(classes - set(self._grounds.values()), joined)


def _try(path: Path) -> Survey | str:
    try:
        return survey(path)
    except UnreadablePhoto as error:
        return str(error)


def _meant_colours(surveys: Collection[Survey]) -> Mapping[Paint, Colour]:
    """The colour that each paint stands for. Noise makes one differ from mask to mask."""
    meant = {p: p.colour for found in surveys if not found.noisy for p in found.paints}
    known = set(meant.values())
    noisy = [(paint, found) for found in surveys if found.noisy for paint in found.paints]
    for paint, found in sorted(noisy, key=lambda each: each[0].guessed):
        taken = {meant[each] for each in found.paints if each in meant and each != paint}
        others = known - taken if paint.guessed else (known | {BLACK, WHITE}) - taken
        nearest = min(others, key=lambda colour: distances(colour, paint.colour), default=None)
        close = nearest and (paint.guessed or distances(nearest, paint.colour) <= SAME // 2)
        known.add(meant.setdefault(paint, nearest if nearest and close else paint.colour))
    return meant


def _name(colour: Colour) -> str:
    if colour == TRANSPARENT:
        return "transparent"
    return str(colour[0]) if len(set(colour)) == 1 else "#{:02x}{:02x}{:02x}".format(*colour)
