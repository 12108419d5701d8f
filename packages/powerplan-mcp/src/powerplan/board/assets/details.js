// All that is known about the selected task.

const MOST_LINKS = 100;

function renderDetails(plan, view) {
  const task = plan.tasks.get(view.task);
  byId("details").hidden = !task;
  if (!task) return;
  const { claim } = task;
  const where = (test) => [...plan.tasks.values()].filter(test).map((each) => each.id);
  const facts = {
    Id: html("code", {}, task.id),
    In: `${groupName(plan.groups.get(task.group))}, line ${task.line}`,
    "Held by": claim && [agentTag(claim.agent), claim.worktree && ` in ${claim.worktree}`],
    Claimed: claim && [timeFrom(claim.since), " ago; lapses in ", timeFrom(claim.until)],
    Signed: task.agent && agentTag(task.agent),
    Value: task.value?.toLocaleString("en"),
    Cost: task.cost?.toLocaleString("en"),
    Chance: task.chance?.toLocaleString("en", { style: "percent" }),
  };
  const related = {
    Needs: task.needs,
    Holds: where((each) => each.parent === task.id),
    Unlocks: where((each) => each.needs?.includes(task.id)),
    "Part of": task.parent && [task.parent],
    Excludes: task.rivals,
  };
  show(
    "details",
    html("button", { class: "close", "data-task": "", "aria-label": "Close" }, "×"),
    html("p", { class: `state ${task.state}` }, stateIcon(task.state), STATES[task.state]),
    html("h2", { dir: "auto" }, task.text),
    task.reason && !claim && html("p", { class: "why" }, task.reason),
    html("dl", {}, Object.entries(facts).map(([name, value]) => value && [html("dt", {}, name), html("dd", {}, value)])),
    task.notes && [html("h3", {}, "Notes"), task.notes.map((note) => html("p", { class: "note", dir: "auto" }, note))],
    Object.entries(related).map(([name, ids]) => ids?.length && drawRelated(plan, name, ids)),
  );
}

function drawRelated(plan, name, ids) {
  const link = (id) => (plan.tasks.has(id) ? taskLink(plan.tasks.get(id)) : html("p", {}, `${id} (no such task)`));
  const rest = ids.length > MOST_LINKS && html("p", { class: "empty" }, `and ${number(ids.length - MOST_LINKS)} more`);
  return html("section", {}, html("h3", {}, name), ids.slice(0, MOST_LINKS).map(link), rest);
}
