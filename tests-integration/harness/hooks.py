"""Running hooks as a client does."""

import json

from harness.programs import run


def hooks_in(settings_file):
    return json.loads(settings_file.read_bytes())["hooks"]


def fire(hooks, event, folder, env=None, **fields):
    """Run all of an event's hooks, and return what they add to the context."""
    sent = json.dumps({"hook_event_name": event, "cwd": str(folder), **fields})
    added = ""
    for group in hooks[event]:
        (hook,) = group["hooks"]
        result = run("sh", "-c", hook["command"], cwd=folder, stdin=sent, env=env)
        assert result.stderr == ""
        added += result.stdout
    return added
