"""A plan's headings and boxes, read for the conformance run without any of powerplan's code."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

_BOX = re.compile(r"\[([ xX]|[^\w\s\]])\](\*?)\s+(\S.*)", re.S)
_LABEL = re.compile(
    r"(?:(?:Step|Task|Phase) )(\d+(?:\.\d+)*[a-z]?)\b"
    r"|((?!P\d)[A-Z]+-?\d+(?:\.\d+)?[a-z]?|\d\d(?:\.\d+)?-\d\d)\b"
    r"|(\d+(?:\.\w+)+)[.:*]*(?=\s)|(\d+)[.)](?=[\s*])"
)
_PHASE = re.compile(
    r"(phase|milestone|task|step|epic|chunk|iteration|sprint|t)[ -]?(\d+(?:\.\d+)*)"
    r"|()(\d+(?:\.\w+)+(?=\.?\s)|\d+(?=[.):]\s))",
    re.I,
)
_VERSION = re.compile(r"v\d+\.\d|\d+\.\d+\.\d+\s*[-–—:]")


@dataclass(eq=False)
class Heading:
    level: int
    title: str
    parent: "Heading | None"
    boxes: list["Box"] = field(default_factory=list)
    """Those of its subheadings too."""

    @property
    def lineage(self):
        """Itself, then the headings above it."""
        return [self, *(self.parent.lineage if self.parent else [])]

    @property
    def is_version(self):
        return bool(_VERSION.match(self.title))

    @property
    def phase(self):
        return None if self.is_version else phase_name(self.title)


@dataclass(eq=False)
class Box:
    line: int
    mark: str
    is_optional: bool
    text: str
    """Its first paragraph."""
    label: str | None
    heading: Heading
    parent: "Box | None"
    children: list["Box"] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)
    """Its text and its notes."""

    @property
    def lineage(self):
        return [self, *(self.parent.lineage if self.parent else [])]

    @property
    def family(self):
        return [self, *(box for child in self.children for box in child.family)]


def phase_name(title):
    """Such as ("phase", "2"). The word of a bare number is empty."""
    if found := _PHASE.match(title):
        word, number = (part for part in found.groups() if part is not None)
        return word.lower(), number.lstrip("0")
    return None


def undecorated(text):
    return re.sub(r"^[\W_]+", "", text.replace("**", ""))


def read_outline(text):
    """The headings, after one that stands for the whole file."""
    headings, items = [Heading(0, "", None)], []
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and not items:
            level = int(token.tag[1])
            parent = next(each for each in headings[-1].lineage if each.level < level)
            title = undecorated(tokens[position + 1].content)
            if parent.parent and _VERSION.match(title) and "backlog" in parent.title.lower():
                parent = parent.parent  # A version ends a backlog.
            headings.append(Heading(level, title, parent))
        elif token.type == "list_item_open":
            nested_in = next(filter(None, reversed(items)), None)
            items.append(_box(tokens[position : position + 3], headings[-1], nested_in))
        elif token.type == "list_item_close":
            items.pop()
        elif token.type == "inline" and (box := next(filter(None, reversed(items)), None)):
            box.paragraphs.append(token.content)
    return headings


def _box(tokens, heading, parent):
    item, paragraph, inline = tokens
    found = paragraph.type == "paragraph_open" and _BOX.match(inline.content)
    if not found:
        return None
    mark, star, text = found.groups()
    labelled = _LABEL.match(text.lstrip("*_~"))
    label = labelled[labelled.lastindex] if labelled else None
    if label and not parent and heading.boxes and "Phase" not in labelled[0]:
        # Kiro often leaves 2.1 unindented below 2.
        above = heading.boxes[-1].lineage
        parent = next((box for box in above if label.startswith(f"{box.label}.")), None)
    box = Box(item.map[0] + 1, mark, bool(star), text, label, heading, parent)
    if parent:
        parent.children.append(box)
    for each in heading.lineage:
        each.boxes.append(box)
    return box
