"""The workspace and its ledger, Label Studio, rounds, export and the command line."""
