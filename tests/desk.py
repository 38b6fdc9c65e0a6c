"""A review screen for tests of the round logic: answers go straight into the ledger."""

from pathlib import Path

from label_config.labels import encode_label
from label_config.results import write_label, write_no_wound
from label_config.shapes import empty_mask
from ml_backend.photos.pictures import read_mask, working_size
from ml_backend.progress import silently
from round_manager.rounds.steps import next_round
from round_manager.workspace.records import Kind, Method, Outcome, now
from round_manager.workspace.verdicts import Answer, record_answer


def propose(ledger, photo, label, kind=Kind.REVIEW):
    """A proposal as if from the round's model."""
    made = Method.AS_PROPOSED, None, ledger.current_round().model
    return ledger.add_proposal(photo, kind, ledger.add_label(photo, encode_label(label), *made))


class Desk:
    def __init__(self, workspace):
        self.workspace, self.ledger = workspace, workspace.ledger

    def sync(self):
        pass

    def waiting(self):
        """In their turn, which a refreshed proposal keeps."""
        waiting = [each for each in self.ledger.histories() if each.waiting]
        waiting.sort(key=lambda each: each.versions(each.waiting)[0].id)
        return [each.waiting for each in waiting]

    def submit(self, proposal, results, reviewer="a", accepts=True, said_empty=False):
        size = working_size(self.ledger.photo(proposal.photo).size)
        answer = Answer(reviewer, accepts, results, size, said_empty, now())
        return record_answer(self.workspace, proposal, answer)

    def answer(self, proposals, outcome=Outcome.ACCEPTED, edit=lambda mask: mask, reviewer="a"):
        for each in proposals:
            size = working_size(self.ledger.photo(each.photo).size)
            mask = edit(self.ledger.label(each.label) if each.label else empty_mask(size))
            results = write_label(mask) or write_no_wound(size)
            self.submit(each, results, reviewer, outcome == Outcome.ACCEPTED)

    def next(self, **options):
        return next_round(self.workspace, self, silently, print, **options)

    def true_masks(self, folder):
        paths = self.ledger.paths().items()
        return {photo: read_mask(folder / Path(name).with_suffix(".png")) for name, photo in paths}

    def correct(self, photos, masks):
        for each in self.waiting():
            if each.photo in photos:
                self.answer([each], edit=lambda _, photo=each.photo: masks[photo])
