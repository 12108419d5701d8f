"""The extra `semantic`, with the real model from the hub."""

from harness.agent_files import cli, clones, write

NOTES = """\
- customers were charged twice when the gateway timed out
- the staging database is rebuilt on Mondays
- ticket ZX-4711 is about the logo
"""


def test_recall_finds_by_meaning_only_once_the_model_is_fetched(tmp_path, home):
    (store,) = clones(tmp_path, 1)
    write(store, NOTES, "notes.md")

    def recall(query):
        return cli(store.root, "recall", query, env={"HF_HUB_OFFLINE": "1"}).stdout

    assert recall("duplicate payment") == "no matches\n"
    assert str(home) in cli(store.root, "fetch-model").stdout
    assert "charged twice" in recall("duplicate payment").splitlines()[0]
    assert "the logo" in recall("ZX-4711").splitlines()[0]
    assert recall("zeppelin") == "no matches\n"
    write(store, f"{NOTES}- the sign-in page rejects valid passwords\n", "notes.md")
    assert "sign-in page" in recall("login is broken").splitlines()[0]


def test_a_hub_that_cannot_be_reached(tmp_path):
    refused = cli(tmp_path, "fetch-model", env={"HF_HUB_OFFLINE": "1"}, check=False)
    assert refused.stderr.startswith("error: Cannot fetch")
