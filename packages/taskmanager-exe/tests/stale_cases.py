"""Overwrites and edits, model-labelled from the rule before the guard was written. `;` ends a line."""

TOP = "# Notes;;- CI runs on Debian;"
TASK = (
    "# TASK: SSO;Status: {};## Problem;Logins loop on Safari;## Attempts;- (bo) SameSite=None -> no change;"
)

# The text, what another agent then appended, and what the writer appended to the older text.
APPENDS = {
    "one word apart": (
        TOP,
        "- Do not upgrade pydantic, it breaks CI;",
        "- Do not upgrade numpy, it breaks CI;",
    ),
    "a negation": (TOP, "- use redis;", "- never use redis;"),
    "a shorter line": (TOP, "- deploy on Friday if tests pass;", "- deploy on Friday;"),
    "a longer number": (TOP, "- port 80;", "- port 8080;"),
    "a longer version": (TOP, "- pin node 20;", "- pin node 20.11;"),
    "a longer name": (TOP, "- skip test_pay;", "- skip test_pay_twice;"),
    "the same field": (TOP, "Owner: bo;", "Owner: ada;"),
    "a status of its own": (TOP, "Status: blocked;", "Status: done;"),
    "German": (TOP, "- Zahlungen: läuft, als Nächstes die API;", "- Anmeldung: läuft, als Nächstes die API;"),
    "Russian": (TOP, "- не обновлять pydantic;", "- не обновлять numpy;"),
    "Japanese": (TOP, "- 決済のテストは不安定;", "- ログインのテストは不安定;"),
    "Arabic": (TOP, "- اختبار الدفع غير مستقر;", "- اختبار الدخول غير مستقر;"),
    "emoji": (TOP, "- 🔥🔥;", "- 🎉;"),
    "a shared last line": (
        TOP,
        ";## bo;- queue refunds;Tests: passing;",
        ";## ada;- add form;Tests: passing;",
    ),
    "a shared first line": (TOP, "Tests: passing;- queue refunds;", "Tests: passing;- add form;"),
    "a shared line on the other side": (TOP, "- queue refunds;- tests pass;", "- tests pass;- add form;"),
    "nearly all shared": (
        TOP,
        "## Handoff;Branch: main;Tests: passing;Lint: clean;Risk: refunds run twice;",
        "## Handoff;Branch: main;Tests: passing;Lint: clean;Risk: captcha is off;",
    ),
    "only the heading differs": (
        TOP,
        "## pay;- [ ] test;- [ ] document;",
        "## login;- [ ] test;- [ ] document;",
    ),
    "the same error": (
        TOP,
        "```;ImportError: numpy.core.multiarray failed to import;```;Fix: pin numpy;",
        "```;ImportError: numpy.core.multiarray failed to import;```;Fix: rebuild scipy;",
    ),
    "two fences": (TOP, "```sh;make db;```;", "```py;print(1);```;"),
    "only a heading shared": (TOP, "## Monday;- redis needs TLS;", "## Monday;"),
    "a line that recurs": (
        f"{TOP}## a;Result: failed;",
        "## b;Approach: x;Result: failed;",
        "## b;Result: failed;",
    ),
    "children": (TOP, "- pay;  - blocked;", "- login;  - blocked;"),
    "a child and an item": (TOP, "- pay is slow;", "  - bookworm;"),
    "a bullet and a section": (TOP, ";## Safe;- make lint;", "- never reset the database;"),
    "a section and a bullet": (TOP, "- never reset the database;", ";## Safe;- make lint;"),
    "numbered": (TOP, "1. migrate;2. deploy;", "1. back up;2. deploy;"),
    "a table": (TOP, "| a | b |;|-|-|;| redis | slow |;", "| a | b |;|-|-|;| jwt | works |;"),
    "nothing added": (TOP, "- redis needs TLS;", ""),
}

# The text, the other agent's version, the writer's version, and what the file should then say.
OVERWRITES = {
    "a tick elsewhere": (
        "- [ ] a;## B;",
        "- [ ] a;## B;- lesson;",
        "- [x] a;## B;",
        "- [x] a;## B;- lesson;",
    ),
    "the same tick": ("- [ ] a;", "- [x] a;- lesson;", "- [x] a;", "- [x] a;- lesson;"),
    "the same status": (
        "Status: new;",
        "Status: begun;- lesson;",
        "Status: begun;",
        "Status: begun;- lesson;",
    ),
    "both change one line": ("a: 1;", "a: 2;", "a: 3;", "a: 2;a: 3;"),
    "sections reordered": (
        "## A;- a;## B;- b;",
        "## A;- a;- lesson;## B;- b;",
        "## B;- b;## A;- a;",
        "## B;- b;## A;- a;- lesson;",
    ),
    "its section removed": (
        "## A;- a;- c;## B;- b;",
        "## A;- a;- c;## B;- b;- lesson;",
        "## A;- a;- c;",
        "## A;- a;- c;## B;- lesson;",
    ),
    "its heading renamed": ("## A;- a;", "## A;- a;- lesson;", "## Z;- a;", "## Z;- a;- lesson;"),
    "a second copy": (
        "## A;- flaky;## B;",
        "## A;- flaky;## B;- flaky;",
        "## A;- flaky;- mine;## B;",
        "## A;- flaky;- mine;## B;- flaky;",
    ),
    "a shared line under another heading": (
        "## A;## B;",
        "## A;## B;- lesson;- tests pass;",
        "## A;- mine;- tests pass;## B;",
        "## A;- mine;- tests pass;## B;- lesson;- tests pass;",
    ),
    "all rewritten": ("# S;- old;", "# S;- old;- lesson;", "# S;- new;", "# S;- old;- lesson;- new;"),
    "after a blank line": ("# S;;- a;", "# S;;- a;- lesson;", "# S;;- b;", "# S;;- a;- lesson;- b;"),
    "emptied": ("- old;", "- old;- lesson;", "", "- old;- lesson;"),
    "one name for two tasks": (
        "",
        "# TASK: x;Status: begun;## Attempts;- (bo) cookies;",
        "# TASK: x;Status: begun;## Attempts;- (ada) tokens;",
        "# TASK: x;Status: begun;## Attempts;- (bo) cookies;- (ada) tokens;",
    ),
}

# The text, the other agent's version, and an edit of that version which must go through as it is.
EDITS = {
    "an append": (TOP, f"{TOP}- news;", f"{TOP}- news;- mine;"),
    "a tick": (TOP, f"{TOP}- [ ] review;", f"{TOP}- [x] review;"),
    "a tick and a remark": (TOP, f"{TOP}- [ ] review;", f"{TOP}- [x] review (ada, today);"),
    "an extension": (TOP, f"{TOP}- redis needs TLS;", f"{TOP}- redis needs TLS, since 7.2;"),
    "a Chinese extension": (TOP, f"{TOP}- 沙箱周日不可用;", f"{TOP}- 沙箱周日不可用已修复;"),
    "struck out": (TOP, f"{TOP}- use redis;", f"{TOP}- ~~use redis~~;"),
    "moved": (f"{TOP}## Done;", f"{TOP}- ship;## Done;", f"{TOP}## Done;- ship;"),
    "moved and ticked": (f"{TOP}## Done;", f"{TOP}- [ ] ship;## Done;", f"{TOP}## Done;- [x] ship;"),
    "indented": (TOP, f"{TOP}- bookworm;", f"{TOP}  * bookworm;"),
    "no-break spaces": (TOP, f"{TOP}- use redis;", f"{TOP}-\u00a0use\u00a0redis;"),
    "renumbered": (TOP, f"{TOP}1. deploy;", f"{TOP}1. back up;2. deploy;"),
    "a table aligned": (TOP, f"{TOP}| a | long |;", f"{TOP}| a    | long |;"),
    "an old line reworded": (TOP, f"{TOP}- news;", "# Notes;;- CI runs on Alpine;- news;"),
    "an old line removed": (TOP, f"{TOP}- news;", "# Notes;;- news;"),
    "one of three removed": (TOP, f"{TOP}- one;- two;- three;", f"{TOP}- one;- three;"),
    "one of two removed": (TOP, f"{TOP}- one;- two;", f"{TOP}- two;"),
    "one removed, the rest ticked": (TOP, f"{TOP}- [ ] a;- [ ] b;- [ ] c;", f"{TOP}- [x] a;- [x] c;"),
    "one removed, one appended": (TOP, f"{TOP}- one;- two;- three;", f"{TOP}- one;- three;- mine;"),
    "a task taken over": ("", TASK.format("planned"), TASK.format("in progress")),
    "a tick taken back": ("- [ ] a;", "- [x] a;- it shipped;", "- [ ] a;- it shipped;- it broke;"),
    "one's own copy changed": (
        "## ada;Tests: passing;",
        "## ada;Tests: passing;## bo;Tests: passing;",
        "## ada;Tests: failing;## bo;Tests: passing;",
    ),
}

# The base, one side, the other side, and the merge, whichever side is ours.
MERGES = {
    "a bullet and a section": (
        "## No;- a;",
        "## No;- a;- x;",
        "## No;- a;;## Yes;- y;",
        "## No;- a;- x;;## Yes;- y;",
    ),
    "a subsection and a section": ("## A;", "## A;### s;- x;", "## A;## B;- y;", "## A;### s;- x;## B;- y;"),
    "a child and an item": ("- a;", "- a;  - x;", "- a;- b;", "- a;  - x;- b;"),
    "a wrapped line and an item": ("- a;", "- a;  goes on;", "- a;- b;", "- a;  goes on;- b;"),
    "equal lines": ("## No;", "## No;- x;", "## No;## Yes;- x;", "## No;- x;## Yes;- x;"),
    "equal children": ("- a;", "- a;  - done;", "- a;- b;  - done;", "- a;  - done;- b;  - done;"),
    "a bold label": (
        "**No**;- a;",
        "**No**;- a;- x;",
        "**No**;- a;**Yes**;- y;",
        "**No**;- a;- x;**Yes**;- y;",
    ),
    "a label": ("No:;- a;", "No:;- a;- x;", "No:;- a;Yes:;- y;", "No:;- a;- x;Yes:;- y;"),
    "underlined": ("No;--;- a;", "No;--;- a;- x;", "No;--;- a;;Yes;---;- y;", "No;--;- a;- x;;Yes;---;- y;"),
    "a section split": (
        "## No;- a;- b;",
        "## No;- a;- b;- x;",
        "## No;- a;## Yes;- b;",
        "## No;- a;- x;## Yes;- b;",
    ),
    "a section moved": (
        "## A;- a;- b;- c;## No;- n;",
        "## A;- a;- b;- c;## No;- n;- x;",
        "## No;- n;## A;- a;- b;- c;",
        "## No;- n;- x;## A;- a;- b;- c;",
    ),
    "a section deleted": (
        "## A;- a;## No;- n;",
        "## A;- a;## No;- n;- x;",
        "## A;- a;",
        "## A;- a;## No;- x;",
    ),
    "an item deleted": ("- a;- b;", "- a;- b;  - x;", "- a;", "- a;- b;  - x;"),
    "a heading renamed": ("## No;- a;", "## No;- a;- x;", "## Never;- a;", "## Never;- a;- x;"),
    "an item reworded": ("- a;- b;", "- a;- b;  - x;", "- a;- c;", "- a;- c;  - x;"),
    "a parent ticked": ("- [ ] a;", "- [ ] a;  - x;", "- [x] a;- b;", "- [x] a;  - x;- b;"),
    "a comment in a fence": (
        "## A;```;a;```;",
        "## A;```;a;```;- x;",
        "## A;```;# c;a;```;",
        "## A;```;# c;a;```;- x;",
    ),
}


def text(lines):
    return lines.replace(";", "\n")
