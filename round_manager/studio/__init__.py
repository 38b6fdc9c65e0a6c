"""Label Studio as the review screen: launching it, and keeping it in step with the ledger."""
