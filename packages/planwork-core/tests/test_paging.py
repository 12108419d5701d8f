import json
import re

import pytest

from planwork_core.errors import InvalidArgument
from planwork_core.paging import page_of
from planwork_core.serving.pages import Pages
from planwork_core.tools import Tool

ROWS = [f"row {index:04} {'x' * 60}" for index in range(600)]


@pytest.mark.parametrize(
    ("offset", "limit", "expected"), [(0, None, "abcde"), (1, 2, "bc"), (3, 9, "de"), (9, None, "")]
)
def test_a_page_is_a_window(offset, limit, expected):
    assert page_of("abcde", offset, limit) == expected


@pytest.mark.parametrize(
    ("offset", "limit", "cause"), [(-1, None, "offset"), ("1", None, "offset"), (0, 0, "limit is 0")]
)
def test_a_bad_window_is_refused(offset, limit, cause):
    with pytest.raises(InvalidArgument, match=cause):
        page_of("abcde", offset, limit)


def reply(pages, tool, offset=0, **arguments):
    return json.loads(pages.reply(tool, lambda given: tool.function(**given), arguments, offset))


def all_pages(tool):
    pages = Pages()
    seen = [reply(pages, tool)]
    while "truncated" in seen[-1]:
        seen.append(reply(pages, tool, int(re.search(r"offset=(\d+)", seen[-1]["truncated"])[1])))
    return seen


def rows_of(pages):
    return [row for page in pages for row in page["rows"]]


def test_an_operation_that_pages_itself_makes_only_what_is_near_the_page():
    made = []

    def listing(offset=0, limit=None):
        rows = page_of(ROWS, offset, limit)
        made.append(len(rows))
        return {"rows": rows, "total": len(ROWS)}

    assert rows_of(all_pages(Tool(listing, paged=True))) == ROWS
    assert max(made) < len(ROWS) / 2


def test_later_pages_of_an_unrepeatable_result_come_from_the_first_run():
    runs = []

    def solve():
        runs.append(len(runs))
        return {"run": runs[-1], "rows": ROWS}

    pages = all_pages(Tool(solve, paged=True, repeatable=False))
    assert rows_of(pages) == ROWS
    assert len(pages) > 1
    assert runs == [0]


def test_a_later_page_needs_a_recent_first_one_with_the_same_arguments():
    def solve(seed):
        return {"rows": ROWS}

    pages, tool = Pages(), Tool(solve, paged=True, repeatable=False)
    for seed in range(20):
        reply(pages, tool, seed=seed)
    assert reply(pages, tool, 5, seed=19)["rows"][0] == ROWS[5]
    for seed in (0, 99):
        with pytest.raises(InvalidArgument, match="No long reply"):
            reply(pages, tool, 5, seed=seed)


def test_a_tool_without_pages_says_where_the_rest_is():
    def listing():
        return {"rows": ROWS}

    cut = reply(Pages(), Tool(listing, rest="Ask for less."))
    assert cut["rows"] == ROWS[: len(cut["rows"])]
    assert cut["truncated"].endswith("of up to 600. Ask for less.")
