"""Generated plans, shaped like those that teams keep."""

import random

_VOCABULARY = """add parse render cache export import toolbar sidebar schema index query token layout canvas
session retry upload preview migration search filter theme shortcut dialog report for the with in on"""
_WORDS = _VOCABULARY.split()


def _sentence(rng, length):
    words = rng.choices(_WORDS, k=length)
    words[rng.randrange(length)] = f"`src/{rng.choice(_WORDS)}_{rng.randrange(10**6)}.py`"
    return " ".join(words).capitalize()


def history(size, seed=1):
    """About `size` bytes of finished iterations, then the open v0.0.1 and v0.0.2, then a backlog."""
    rng = random.Random(seed)
    ending = (
        "## v0.0 — Now\n\n### v0.0.1 — Under way (current) (ACTIVE)\n**Goal:** Ship it\n"
        + "".join(f"- [{'x' if n == 8 else ' '}] Step {n}: {_sentence(rng, 7)}\n" for n in range(1, 9))
        + "\n### v0.0.2 — Next\n- [x] Prepare\n\n## Future (Backlog)\n- Dark mode\n- Offline use\n"
    )
    parts = ["# Product\n\n**Goal:** A generated plan\n\n---\n\n"]
    used, number = len(parts[0]) + len(ending), 0
    while used < size - 400:
        major, minor = divmod(number, 6)
        lines = [f"## v1.{major} — Release {major}\n> {_sentence(rng, 10)}\n"] if minor == 0 else []
        lines += [f"### v1.{major}.{minor} — {' '.join(rng.choices(_WORDS[:20], k=3))} (COMPLETE)"]
        lines += [f"**Goal:** {_sentence(rng, 14)}"]
        for _ in range(rng.randint(3, 9)):
            indent = "  " if len(lines) > 3 and rng.random() < 0.1 else ""
            agent = " [agent: ada]" if rng.random() < 0.3 else ""
            lines.append(f"{indent}- [x] {_sentence(rng, rng.randint(5, 22))}{agent}")
        parts.append("\n".join(lines) + "\n\n")
        used, number = used + len(parts[-1].encode()), number + 1
    return "".join((*parts, ending)).encode()


def graph(count, seed=1):
    """The bytes of one iteration whose tasks each need up to three earlier ones, and those needs by id."""
    rng = random.Random(seed)
    needs = {
        f"t{n}": [f"t{m}" for m in rng.sample(range(n), min(n, rng.randint(0, 3)))] for n in range(count)
    }
    lines = ["# Graph\n\n### v0.0.1 — All of it"]
    for id, wanted in needs.items():
        marker = f" [needs: {', '.join(wanted)}]" if wanted else ""
        figures = f"[value: {rng.randint(1, 20)}] [cost: {rng.randint(1, 9)}]"
        lines.append(f"- [ ] {_sentence(rng, 6)} [id: {id}]{marker} {figures}")
    return ("\n".join(lines) + "\n").encode(), needs
