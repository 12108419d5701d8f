"""Calls that are sent without waiting for the replies."""

import json
import sys
from pathlib import Path

import pytest

from harness.stdio import StdioClient


@pytest.fixture(scope="module")
def server():
    with StdioClient(sys.executable, Path(__file__).with_name("sample_server.py"), roots=[]) as client:
        yield client


@pytest.fixture
def send(server):
    return lambda tool, **arguments: server.send("tools/call", name=tool, arguments=arguments)


def notes_in(result):
    return json.loads(result["content"][0]["text"])["notes"]


def test_they_take_effect_in_order_and_a_read_sees_them_all(server, send):
    texts = [str(number) for number in range(100)]
    for number, text in enumerate(texts):
        send("note", text=text, seconds=0.003 if number % 3 == 0 else 0)
    assert notes_in(server.receive(send("notes")))[-100:] == texts


def test_a_call_that_steps_aside_holds_up_no_write(server, send):
    slow = send("note", text="slow", seconds=0.7, aside=True)
    send("note", text="quick")
    server.receive(slow)
    assert server.call("notes").data["notes"][-2:] == ["quick", "slow"]


def test_a_write_that_overruns_lets_reads_pass_but_no_write(server, send):
    send("note", text="first", seconds=2)
    second = send("note", text="second")
    assert not {"first", "second"} & set(server.call("notes").data["notes"])
    server.receive(second)
    assert server.call("notes").data["notes"][-2:] == ["first", "second"]


def test_a_cancelled_call_never_starts_or_keeps_its_place_until_it_stops(server, send):
    running = send("note", text="running", seconds=1.5)
    waiting = send("note", text="waiting")
    server.call("notes")  # It passes once the first has run for a second.
    for request in (waiting, running):
        server.notify("notifications/cancelled", requestId=request)
    server.call("note", text="last")
    assert server.call("notes").data["notes"][-2:] == ["running", "last"]


def test_calls_sent_just_before_the_end_of_the_input_are_answered():
    client = StdioClient(sys.executable, Path(__file__).with_name("sample_server.py"))
    for text in "abc":
        client.send("tools/call", name="note", arguments={"text": text, "seconds": 0.01})
    client.send("tools/call", name="notes", arguments={})
    output, _ = client.process.communicate()
    assert notes_in(json.loads(output.splitlines()[-1])["result"]) == ["a", "b", "c"]
