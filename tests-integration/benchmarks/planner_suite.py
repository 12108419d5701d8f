"""The planner beside plain CP-SAT, and its advice beside simpler policies."""

from benchmarks import planner_interfaces, planner_policies, planner_selection

PARTS = {
    "small selections": planner_selection.small,
    "medium selections": planner_selection.medium,
    "public selections": planner_selection.public,
    "policies": planner_policies.losses,
    "next action": planner_policies.speed,
    "interfaces": planner_interfaces.operations,
    "start-up and memory": planner_interfaces.footprint,
}


def main(options):
    for name, part in PARTS.items():
        if options.only in name:
            part(options)
