"""Comments such as `<!-- powerplan: any order -->`, by which a plan's author overrules what is guessed."""

from __future__ import annotations

from powerplan.markdown.patterns import pattern
from powerplan.plan.model import Plan

ANY_ORDER, TOGETHER, SEPARATELY = "any order", "land together", "land separately"

_DIRECTIVE = pattern(rb"(?im)^[ \t]*<!--\s*powerplan:\s*(any|land)[ -](order|together|separately)\s*-->")


def comment_for(directive: str) -> str:
    return f"<!-- powerplan: {directive} -->"


def directives(plan: Plan) -> dict[int, str]:
    """By line. For `plan.derived`."""
    text = plan.blocks.text
    return {
        plan.line_number(found.start()): b" ".join(found.groups()).decode().lower()
        for found in (_DIRECTIVE.finditer(text) if b"<!--" in text else ())
        # In a code block it is an example.
        if (plan.literal_start(found.end() - 1) or 0) >= found.start()
    }


def is_any_order(plan: Plan) -> bool:
    return ANY_ORDER in plan.derived(directives).values()
