"""The curator. Each thing that it does is a change in the ledger, with a reason and an undo."""
