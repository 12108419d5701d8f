// The tasks in view: in one column for each state, or as the results of a search.

function renderScope(plan, forecast, view, goneGroup) {
  const group = plan.groups.get(view.group) ?? plan.whole;
  const current = plan.groups.get(plan.currentGroup);
  const aim = group.id ? group.goal : current && `Now in ${groupName(current)}${current.goal ? `: ${current.goal}` : ""}`;
  const finish = finishOf(plan, forecast, view.group);
  show(
    "scope",
    goneGroup && html("p", { class: "banner gone" }, `This plan has no iteration ${goneGroup} now. Here is the whole plan.`),
    html("h2", { dir: "auto" }, groupTitle(group)),
    group.kind === "archived" && html("span", { class: "badge" }, "archived"),
    finish && html("button", { class: "finish", "data-reveal": "forecast" }, `${finish} with ${counted(forecast.agents, "agent")}`),
    group.total > 0 && html("span", { class: "tally" }, html("b", {}, number(group.done)), ` of ${number(group.total)} done`),
    group.total > 0 && progressBar(plan.shares.get(group.id)),
    aim && html("p", { class: "goal", dir: "auto" }, aim),
  );
}

function sortedIntoColumns(plan, group) {
  // A checklist goes with its task, unless something has happened to one of its boxes.
  const isOwnCard = (task) => {
    const isLeftOver = task.state === "backlog" && plan.tasks.get(task.owner)?.state === "done";
    return !task.owner || isLeftOver || task.claim || task.failure || task.question;
  };
  const byState = groupBy(plan.tasksOf(group).filter(isOwnCard), (task) => task.state);
  const isLater = (task) => task.group !== plan.currentGroup;
  byState.get("ready")?.sort((one, other) => one.rank - other.rank);
  byState.get("waiting")?.sort((one, other) => isLater(one) - isLater(other));
  const finishes = plan.events.filter((event) => ["complete_task", "land_task"].includes(event.operation));
  const finished = new Map(finishes.flatMap((event, nth) => event.tasks.map((id) => [id, nth])).reverse());
  const age = (task) => finished.get(task.id) ?? finishes.length + (plan.groups.get(task.group).kind === "archived");
  byState.get("done")?.sort((one, other) => age(one) - age(other) || other.line - one.line);
  return byState;
}

function renderColumns(plan, view) {
  const byState = plan.columnsOf(view.group);
  const selected = plan.tasks.get(view.task);
  const isWork = (plan.groups.get(view.group)?.kind ?? "work") === "work";
  const isShown = (state) => byState.has(state) || selected?.state === state || (isWork && !["dropped", "backlog"].includes(state));
  const columns = Object.keys(STATES).filter(isShown).map((state) => {
    const tasks = byState.get(state) ?? [];
    const cards = someOf(state, tasks, view, (task) => drawCard(plan, task, view), selected?.state === state && selected);
    return html(
      "div",
      { class: `column ${state}`, "data-key": `${state} ${view.plan} ${view.group}` },
      html("h3", {}, stateIcon(state), STATES[state], html("span", { class: "count" }, number(tasks.length))),
      html("div", { class: "cards", "data-list": state }, cards),
    );
  });
  show("work", plan.isLoaded && html("div", { class: "columns" }, columns));
}

function renderResults(plan, parts, view) {
  const selected = plan.tasks.get(view.task);
  const draw = (row) => (row.state ? drawCard(plan, row, view) : drawGroupResult(row));
  const lists = parts.map(({ name, title, rows }) =>
    html(
      "div",
      { class: `found ${name}`, "data-key": name },
      html("h3", {}, title, html("span", { class: "count" }, number(rows.length))),
      someOf(name, rows, view, draw, rows.includes(selected) && selected),
    ),
  );
  const count = parts.reduce((sum, part) => sum + part.rows.length, 0);
  const summary = `${count ? counted(count, "result") : "Nothing"} for “${view.search.trim()}”`;
  show("work", html("div", { class: "results", "data-list": "results" }, html("h2", {}, summary), lists));
  return summary;
}

function drawGroupResult(group) {
  const kind = group.kind === "archived" ? "Archived iteration" : "Iteration";
  return html(
    "button",
    { class: "card", "data-group": group.id },
    html("span", { class: "text", dir: "auto" }, groupTitle(group)),
    group.goal && remark(group.goal),
    html("span", { class: "facts" }, group.total ? `${kind}, ${group.done} of ${group.total} done` : kind),
  );
}

function drawCard(plan, task, view) {
  const isResult = Boolean(view.search.trim());
  const work = view.work.get(task.id);
  const why = (isResult && matchingNote(task, view.search)) || latestOf(task, plan, work);
  const agent = (work && task.state === "claimed" ? work : (task.claim ?? task.queued))?.agent ?? (task.state === "done" && task.agent);
  const group = plan.groups.get(task.group);
  const priority = task.state !== "done" && (task.urgency ?? task.priority);
  const stage = work?.stage;
  const checklist = plan.checklistOf(task);
  const ticked = checklist.filter((each) => each.state === "done").length;
  return html(
    "button",
    { class: `card ${task.state}`, "data-task": task.id, "aria-pressed": `${task.id === view.task}` },
    isResult && stateIcon(task.state),
    html("span", { class: "text", dir: "auto" }, titleOf(task)),
    why && remark(why),
    html(
      "span",
      { class: "facts" },
      stage && stage !== "failed" && stageBadge(stage),
      priority && html("b", { class: `badge ${priority}` }, priority),
      task.name && !task.text.slice(0, task.name.length + 3).includes(task.name) && html("code", {}, task.name),
      (isResult || task.group !== view.group) && html("span", { class: "place" }, groupName(group)),
      group.kind === "archived" && html("span", {}, "archived"),
      task.optional && html("span", {}, "optional"),
      checklist.length > 0 && html("span", { class: "ticked" }, `${ticked} of ${checklist.length} ticked`),
      task.attempts && task.state !== "done" && html("span", { class: "tries" }, counted(task.attempts.length, "earlier attempt")),
      agent && agentTag(agent),
    ),
  );
}
