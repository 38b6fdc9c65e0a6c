"""A review screen for tests of the round logic: verdicts go straight into the ledger."""

from pathlib import Path

from label_config.results import split_wounds
from ml_backend.photos.reading import read_mask
from ml_backend.progress import silently
from round_manager.rounds.steps import next_round
from round_manager.workspace.records import Outcome, VerdictRow, now
from round_manager.workspace.verdicts import follow_up, judge


class Desk:
    def __init__(self, workspace):
        self.workspace, self.ledger = workspace, workspace.ledger

    def sync(self):
        follow_up(self.ledger)

    def waiting(self):
        proposals = [each.waiting for each in self.ledger.histories().values() if each.waiting]
        return sorted(proposals, key=lambda proposal: proposal.id)

    def answer(self, proposals, outcome=Outcome.ACCEPTED, edit=lambda mask: mask):
        for each in proposals:
            verdict = VerdictRow(each.id, "a", outcome, each.label, now())
            wounds = split_wounds(edit(self.ledger.label(each.label)))
            judge(self.workspace, self.ledger.photo(each.photo), verdict, wounds)

    def next(self, **options):
        return next_round(self.workspace, self, silently, print, **options)

    def true_masks(self, folder):
        paths = self.ledger.paths().items()
        return {photo: read_mask(folder / Path(name).with_suffix(".png")) for name, photo in paths}

    def correct(self, photos, masks):
        for each in self.waiting():
            if each.photo in photos:
                self.answer([each], edit=lambda _, photo=each.photo: masks[photo])
