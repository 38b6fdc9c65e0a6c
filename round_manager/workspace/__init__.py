"""The folder that holds a photo set, and the ledger that is the truth about it."""
