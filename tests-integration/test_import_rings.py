"""No module imports itself through others, also not from inside a function."""

from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.mark.parametrize("package", ["powerplan", "planwork_core", "taskman", "agent_task_planner"])
def test_the_modules_can_be_read_in_some_order(package):
    graph = grimp.build_graph(package, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
