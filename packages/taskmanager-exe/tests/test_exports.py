import ast
from pathlib import Path

import taskman
from taskman import errors


def test_type_checkers_see_the_names_that_load():
    nodes = ast.walk(ast.parse(Path(taskman.__file__).read_text(encoding="utf-8")))
    typed = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(typed) == sorted(getattr(taskman, name).__name__ for name in taskman.__all__)


def test_every_error_is_public():
    assert {name for name, each in vars(errors).items() if isinstance(each, type)} <= set(taskman.__all__)
