"""The extra `semantic`: how close each passage is to a question in meaning, by a small embedding model."""

import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from sqlite3 import Connection

from taskman.errors import MissingProgram
from taskman.history.index import with_index
from taskman.history.passage_index import update_passages
from taskman.store.clone import Store

MODEL, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = _TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub", "platformdirs")
_MOST_TOKENS = 128
_SECONDS_IN_A_CALL = 2.0
_UNREAD = """
SELECT id, heading || ' ' || text FROM passages WHERE meaning IS NULL ORDER BY state != 'present', id DESC
"""


def fetch_model(store: Store | None = None) -> Path:
    """Download the model that `recall` then uses, and let it read all of `store`. Gives its folder."""
    if not all(map(find_spec, _LIBRARIES)):
        raise MissingProgram(
            "The libraries that run the model are missing.",
            "Install taskman again in the same way, as taskmanager-exe[semantic].",
        )
    from huggingface_hub import hf_hub_download

    for name in _FILES:
        try:
            hf_hub_download(MODEL, name, revision=REVISION, local_dir=_folder())
        except Exception as error:  # The hub's client raises those of its HTTP library too.
            raise MissingProgram(
                f"Cannot fetch {MODEL}: {error}", "Check the connection to the hub."
            ) from None
    if store:
        with_index(store, lambda index: _read_passages(update_passages(index), float("inf")))
    return _folder()


def has_model() -> bool:
    return all(map(find_spec, _LIBRARIES)) and all((_folder() / name).is_file() for name in _FILES)


def closeness(db: Connection, query: str) -> dict[int, float]:
    """The cosine to each passage that the model has read. A call has time for a few hundred new ones."""
    import numpy

    _read_passages(db, _SECONDS_IN_A_CALL)
    rows = dict(db.execute("SELECT id, meaning FROM passages WHERE meaning IS NOT NULL"))
    question = numpy.frombuffer(_model()(query), numpy.float32)
    passages = numpy.frombuffer(b"".join(rows.values()), numpy.float32).reshape(-1, len(question))
    return dict(zip(rows, (passages @ question).tolist(), strict=True))


def _read_passages(db: Connection, seconds: float) -> None:
    embed, deadline = _model(), time.monotonic() + seconds
    db.execute("BEGIN")
    for number, text in db.execute(_UNREAD).fetchall():
        db.execute("UPDATE passages SET meaning = ? WHERE id = ?", (embed(text), number))
        if time.monotonic() > deadline:
            break
    db.execute("COMMIT")


def _folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("taskman", appauthor=False) / MODEL


@cache
def _model() -> Callable[[str], bytes]:
    """A function from a text to its vector, of length 1."""
    import numpy
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(_folder() / _TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Several agents share the machine.
    session = onnxruntime.InferenceSession(str(_folder() / _WEIGHTS), options)

    def embed(text: str) -> bytes:
        ids = numpy.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": 0 * ids}
        vector = session.run(None, inputs)[0][0].mean(axis=0)
        return bytes((vector / numpy.linalg.norm(vector)).tobytes())

    return embed
