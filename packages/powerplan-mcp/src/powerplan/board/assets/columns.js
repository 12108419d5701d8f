// The tasks in view, in one column for each state.

const CARDS_AT_ONCE = 50;

function renderScope(plan, inScope, inView, view) {
  const group = plan.groups.get(view.group);
  const current = plan.groups.get(plan.currentGroup);
  const { done, total } = progress(inScope);
  const aim = group ? group.goal : current && `Now in ${groupName(current)}${current.goal ? `: ${current.goal}` : ""}`;
  const found = `${number(inView.length)} of ${number(inScope.length)} match “${view.search}”`;
  show(
    "scope",
    html("h2", { dir: "auto" }, group ? [group.version, group.title].filter(Boolean).join(" · ") : "Whole plan"),
    html("p", { dir: "auto" }, view.search ? found : aim),
    total > 0 && html("span", { class: "tally" }, html("b", {}, number(done)), ` of ${number(total)} done`),
    total > 0 && progressBar(inScope),
  );
}

function renderColumns(plan, inView, view) {
  const byState = groupBy(inView, (task) => task.state);
  const later = (task) => task.group !== plan.currentGroup;
  byState.get("ready")?.sort((one, other) => later(one) - later(other) || one.rank - other.rank);
  byState.get("waiting")?.sort((one, other) => later(one) - later(other));
  const finished = plan.events.filter((event) => event.operation === "complete_task").map((event) => event.tasks[0]);
  const recency = (task) => finished.indexOf(task.id) + 1 || finished.length + 1;
  byState.get("done")?.sort((one, other) => recency(one) - recency(other) || other.line - one.line);
  const withBacklog = byState.has("backlog") && Boolean(view.group || view.search);
  const states = Object.keys(STATES).filter((state) =>
    withBacklog ? byState.has(state) : state !== "backlog" && (state !== "dropped" || byState.has(state)),
  );
  show("columns", states.map((state) => drawColumn(plan, state, byState.get(state) ?? [], view)));
}

function drawColumn(plan, state, tasks, view) {
  const limit = view.limits[state] ?? CARDS_AT_ONCE;
  const more = html("button", { class: "more", "data-more": state }, `Show more (${number(tasks.length - limit)})`);
  return html(
    "section",
    { class: `column ${state}`, "data-state": state },
    html("h3", {}, stateIcon(state), STATES[state], html("span", { class: "count" }, number(tasks.length))),
    html(
      "div",
      { class: "cards", id: `cards-${state}` },
      tasks.slice(0, limit).map((task) => drawCard(plan, task, view)),
      tasks.length > limit && more,
      !tasks.length && html("p", { class: "empty" }, "None"),
    ),
  );
}

function drawCard(plan, task, view) {
  const why = { waiting: task.reason, failed: task.notes?.at(-1) ?? task.reason }[task.state] ?? task.notes?.join(" ");
  const agent = task.claim?.agent ?? (task.state === "done" && task.agent);
  return html(
    "button",
    { class: "card", "data-task": task.id, "aria-pressed": `${task.id === view.task}` },
    html("span", { class: "text", dir: "auto" }, task.text || task.id),
    why && html("span", { class: "why" }, why),
    html(
      "span",
      { class: "facts" },
      !task.text.startsWith(`${task.id} `) && html("code", {}, task.id),
      !view.group && html("span", {}, groupName(plan.groups.get(task.group))),
      agent && agentTag(agent),
    ),
  );
}
