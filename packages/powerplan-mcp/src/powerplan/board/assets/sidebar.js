// Progress by iteration, who holds what, and the latest changes.

function renderSidebar(plan, view) {
  show("whole", drawIteration(plan, plan.whole, view));
  show("iterations", [...plan.groups.values()].filter((group) => group.kind !== "plan").map((group) => drawIteration(plan, group, view)));
  const claims = groupBy(plan.having("claim"), ({ claim }) => `${claim.agent} ${claim.worktree}`);
  const holders = [...claims.keys()].sort().map((key) => drawHolder(plan, key, claims.get(key)));
  show("holders", holders.length ? holders : quiet("No agent holds a claim."));
  show("events", plan.events.map((event) => drawEvent(plan, event)));
  byId("activity").hidden = !plan.events.length;
}

function drawIteration(plan, group, view) {
  const { id, done, total } = group;
  return html(
    "button",
    { class: "iteration", "data-group": id, "aria-pressed": `${id === view.group}`, title: group.title },
    html("span", { class: "name" }, group.version && html("code", {}, group.version), group.title),
    group.current && html("span", { class: "now" }, "now"),
    group.kind === "archived" && html("span", { class: "badge" }, "archived"),
    html("span", { class: "count" }, total ? `${number(done)}/${number(total)}` : number(plan.tasksOf(id).length)),
    total > 0 && progressBar(plan.shares.get(id)),
  );
}

function drawHolder(plan, key, tasks) {
  const { claim } = tasks[0];
  const since = tasks.reduce((first, task) => Math.min(first, task.claim.since), Infinity);
  const place = placeOf(claim, plan);
  return html(
    "div",
    { class: "holder", "data-key": key },
    html("p", {}, agentTag(claim.agent), place && html("span", { class: "worktree" }, place), timeFrom(since, plan)),
    tasks.map((task) => taskLink(task)),
  );
}

function drawEvent(plan, { key, time, agent, summary, tasks }) {
  const task = tasks.find((id) => plan.tasks.has(id));
  return html(
    task ? "button" : "p",
    { class: "event", "data-key": key, "data-task": task, title: summary },
    html("span", { class: "text" }, agent ? [html("b", {}, agent), ` ${summary}`] : capitalised(summary)),
    timeFrom(time, plan),
  );
}

/** A long plan opens with the chosen iteration in sight, or else the current one. */
function revealIteration() {
  const list = byId("iterations");
  const row = list.querySelector("[aria-pressed=true]") ?? list.querySelector(".now")?.parentNode;
  const top = row ? row.offsetTop - list.scrollTop : 0;
  if (row && (top < 0 || top + row.offsetHeight > list.clientHeight)) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}
