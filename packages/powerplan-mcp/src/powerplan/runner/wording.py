"""Fitting a task's text into a line of the run's output."""


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"
