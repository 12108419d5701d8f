"""Commands for a tracker's work. Only their parsers load until one is run."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser, _SubParsersAction


def add_commands(subparsers: _SubParsersAction[ArgumentParser]) -> None:
    pass
