from agent_task_planner.server import SCHEMAS
from stored_schemas import from_the_models


def test_the_stored_schemas_are_those_of_the_requests():
    assert SCHEMAS.read_text(encoding="utf-8") == from_the_models(), "Run tests/stored_schemas.py."
