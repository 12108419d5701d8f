"""The files of a new store."""

TEMPLATE = "tasks/_template.md"

STARTERS = {
    "STATUS.md": """\
# Status

<!-- The index of the work: one line a task, with who has it and the next step. Keep it short. -->

""",
    "LONGTERM_MEM.md": """\
# Long-term memory

<!-- What stays true for months: architecture, conventions, and decisions with their reasons. -->

""",
    "MEDIUMTERM_MEM.md": """\
# Medium-term memory

<!-- Recent lessons and traps, one line each. Move what lasts to LONGTERM_MEM.md. -->

""",
    TEMPLATE: """\
# TASK: title

<!-- Copy to tasks/TASK_<slug>.md. Move it to tasks/_archive/ when it is complete. -->
Status: planned

## Problem

## Checklist

- [ ] first step

## Next

## Attempts

<!-- One line each, failures above all: "- (who, date) what was tried -> what happened" -->
""",
    "tasks/_archive/.gitkeep": "",
}
