"""The planner beside other solvers, and its advice beside simpler policies."""

from benchmarks import (
    planner_engines,
    planner_interfaces,
    planner_policies,
    planner_reacting,
    planner_rules,
    planner_scheduling,
    planner_selection,
    planner_strongest,
)

PARTS = {
    "small selections": planner_selection.small,
    "medium selections": planner_selection.medium,
    "public selections": planner_selection.public,
    "strongest solvers": planner_strongest.families,
    "commercial solvers": planner_strongest.commercial,
    "more rules": planner_rules.more_rules,
    "engines": planner_engines.taken_out,
    "deep graphs": planner_strongest.deep,
    "huge graphs": planner_strongest.huge,
    "generated schedules": planner_scheduling.generated,
    "public schedules": planner_scheduling.public,
    "deadline schedules": planner_scheduling.deadlines,
    "policies": planner_policies.losses,
    "reacting": planner_reacting.gains,
    "next action": planner_policies.speed,
    "interfaces": planner_interfaces.operations,
    "start-up and memory": planner_interfaces.footprint,
}


def main(options):
    for name, part in PARTS.items():
        if options.only in name:
            part(options)
