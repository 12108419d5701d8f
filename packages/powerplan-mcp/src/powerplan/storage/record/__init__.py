"""The team record: what has happened to a plan's tasks, the same from every checkout.

`ledger` folds events into the present state. `local` keeps them in the git folder and `remote` on a git ref.
`view` is the record as one copy of the plan sees it.
"""
