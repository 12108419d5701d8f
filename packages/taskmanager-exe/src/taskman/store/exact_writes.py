"""Changing a file just as an agent asked, so that no sync takes the change for a stale overwrite."""

from __future__ import annotations

from taskman.merge.files import Version
from taskman.store.authorship import Authorship
from taskman.store.clone import Store
from taskman.store.journal import Journal
from taskman.store.snapshots import present_commit, snapshot


def write_exactly(store: Store, journal: Journal, name: str, old: Version | None, new: Version) -> str:
    """Gives a revision with what was there before."""
    previous = snapshot(store).rev
    store.state["rescues"].pop(name, None)
    journal.apply({name: (old, new)})
    # The agent's own memory of the file lacks the change too, so the new lines are nobody's to drop unseen.
    present_commit(store, Authorship(None, exact_file=name))
    return previous
