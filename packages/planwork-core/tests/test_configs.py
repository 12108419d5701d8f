import json

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from planwork_core.setup.configs.editing import rewritten
from planwork_core.setup.configs.json_text import JsonSyntax
from planwork_core.setup.configs.toml_text import TomlSyntax

JSONC = JsonSyntax(comments=True, trailing_commas=True)

keys = st.sampled_from(["a", "b", "c d", "//", "é"])
values = st.recursive(
    st.sampled_from([1, 2, "x", "/* y */", '",}', "http://z"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
documents = st.dictionaries(keys, values, max_size=4)
gaps = st.sampled_from(["", " ", "\n  ", " // note\n", "/* note */", "\n"])


def typed_by_hand(value, draw):
    if not isinstance(value, dict | list):
        return draw(gaps) + json.dumps(value) + draw(gaps)
    if isinstance(value, dict):
        members = [f"{typed_by_hand(key, draw)}:{typed_by_hand(each, draw)}" for key, each in value.items()]
    else:
        members = [typed_by_hand(each, draw) for each in value]
    inside = ",".join(members) + ("," if members and draw(st.booleans()) else "") + draw(gaps)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@settings(max_examples=300)
@given(documents, documents, st.data())
def test_json_can_be_edited_into_anything(old, new, data):
    assert JSONC.parse(rewritten(JSONC, typed_by_hand(old, data.draw), new)) == new


@settings(max_examples=300)
@given(documents, values, st.data())
def test_adding_and_removing_a_key_keeps_every_comment(old, value, data):
    text = typed_by_hand(old, data.draw)
    added = rewritten(JSONC, text, {**old, "new": value})
    assert added.count("note") == rewritten(JSONC, added, old).count("note") == text.count("note")


@given(documents, st.sampled_from([2, 4, "\t"]))
def test_formatted_json_stays_formatted(old, indent):
    old, new = {"first": 1, **old}, {"first": 1, **old, "servers": {"ours": {"args": ["x"]}}}
    before, after = (json.dumps(each, indent=indent, ensure_ascii=False) for each in (old, new))
    assert rewritten(JSONC, before, new) == after
    assert rewritten(JSONC, after, old) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"',
        '[projects."/a b/c.d"]\ntrust = 1 # mine\n',
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\n',
        '[mcp_servers]\nother = { command = "x" }\n',
        '[mcp_servers.a]\ncommand = "x"\n\n# About tui\n[tui]\nx = 1\n\n[mcp_servers.b]\ncommand = "y"\n',
    ],
)
def test_toml_in_any_layout_takes_an_entry_and_gives_it_up(text):
    syntax = TomlSyntax()
    old = syntax.parse(text)
    entry = {"command": 'C:\\a "b"', "args": ["-m"], "env": {"PATH": "/bin"}}
    new = {**old, "mcp_servers": {**old.get("mcp_servers", {}), "ours": entry}}
    added = rewritten(syntax, text, new)
    assert tomlkit.parse(added).unwrap() == new
    assert added.startswith(text) or text.startswith("mcp_servers = {")
    assert tomlkit.parse(rewritten(syntax, added, old)).unwrap() == old


def test_a_key_is_added_after_a_dotted_key_on_an_unfinished_line():
    wanted = {"s": {"ours": {"tools": {"land": {"mode": "approve"}}, "command": "x"}}}
    text = '[s.ours]\ntools.land.mode = "approve"'
    assert tomlkit.parse(rewritten(TomlSyntax(), text, wanted)).unwrap() == wanted


def test_a_comment_below_a_dropped_table_stays():
    text = '[s.ours]\ncommand = "x"\n\n# About tui\n[tui]\nx = 1\n'
    assert rewritten(TomlSyntax(), text, {"tui": {"x": 1}}) == "# About tui\n[tui]\nx = 1\n"
