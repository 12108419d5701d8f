import argparse
import shlex
from typing import Annotated, Literal

import pytest

from planwork_core.commands import add_command, parse_command_line
from planwork_core.tools import Parameter, Tool


def send_note(
    to: str,
    copies: int,
    tags: list[str] | None = None,
    tone: Annotated[Literal["dry", "warm"], "100% optional"] = "dry",
    urgent: bool = False,
    signed: bool = True,
):
    """Send a note. It cannot be taken back."""


def list_notes(desk):
    """List the notes."""


@pytest.fixture
def parse():
    def parse(line, **options):
        parser = argparse.ArgumentParser(prog="notes")
        subparsers = parser.add_subparsers()
        listing = Tool(list_notes, shared=(Parameter("agent", str | None, None),))
        add_command(subparsers, Tool(send_note), lambda tool, arguments, args: arguments, **options)
        add_command(subparsers, listing, lambda tool, arguments, args: (tool.name, arguments, args.json))
        args = parse_command_line(parser, shlex.split(line))
        return args.run(args)

    return parse


@pytest.mark.parametrize(
    "line", ["ada 2", "--to ada --copies 2", "--copies 2 ada", "--to ada 2", "ada --json 2", "-- ada 2"]
)
def test_required_arguments_stand_bare_or_with_flags_in_any_mix(parse, line):
    assert parse(f"send-note {line}") == {"to": "ada", "copies": 2}


def test_each_type_gets_its_kind_of_flag(parse):
    assert parse("send-note ada 2 --tags a b --tags c --tone warm --urgent --no-signed") == {
        "to": "ada",
        "copies": 2,
        "tags": ["a", "b", "c"],
        "tone": "warm",
        "urgent": True,
        "signed": False,
    }


def test_shared_arguments_are_flags_too(parse):
    assert parse("list-notes --agent ada --json") == ("list_notes", {"agent": "ada"}, True)


def test_a_bare_list_takes_the_remaining_words(parse):
    assert parse("send-note ada 2 a b", bare=["to", "copies", "tags"])["tags"] == ["a", "b"]


def test_a_reader_turns_a_word_into_a_value(parse):
    assert parse("send-note ada 2 --tags a", readers={"tags": str.upper})["tags"] == ["A"]


@pytest.mark.parametrize(("line", "to"), [("-- --all", "--all"), ("'-v is gone'", "-v is gone")])
def test_text_may_begin_with_a_dash(parse, line, to):
    assert parse(f"send-note --copies 1 {line}")["to"] == to


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("send-note ada 2 --dry-run", "unrecognized arguments: --dry-run"),
        ("send-note ada", "missing COPIES"),
        ("send-note ada two", "COPIES is 'two', not a number"),
        ("send-note ada 2 more", "unexpected 'more'"),
        ("send-note ada 2 --tone cold", "invalid choice"),
        ("list-notes all", "unrecognized arguments: all"),
    ],
)
def test_a_usage_error_names_its_cause(parse, capsys, line, cause):
    with pytest.raises(SystemExit, match="2"):
        parse(line)
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("--help", ["send a note\n"]),
        ("send-note --help", ["It cannot be taken back.", "100% optional", "A person's name"]),
    ],
)
def test_help_comes_from_the_declaration(parse, capsys, line, shown):
    with pytest.raises(SystemExit, match="0"):
        parse(line, notes={"to": "A person's name"})
    output = capsys.readouterr().out
    assert [text for text in shown if text not in output] == []
