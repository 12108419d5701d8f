"""Run this after changing a request, to write its schema where the server reads it."""

import json

from agent_task_planner.catalog import OPERATIONS
from agent_task_planner.server import SCHEMAS
from planwork_core.serving.schemas import flat_schema


def from_the_models():
    schemas = {each.tool.name: flat_schema(each.model().model_json_schema()) for each in OPERATIONS}
    return json.dumps(schemas, indent=1) + "\n"


if __name__ == "__main__":
    SCHEMAS.write_text(from_the_models(), encoding="utf-8", newline="\n")
