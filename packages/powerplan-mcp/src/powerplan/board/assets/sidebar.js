// Progress by iteration, who holds what, and the latest changes.

const VERBS = {
  add_tasks: "added",
  add_to_backlog: "noted",
  claim_task: "claimed",
  close_iteration: "closed",
  complete_task: "finished",
  create_iteration: "created",
  defer_task: "deferred",
  move_task: "moved",
  release_task: "released",
  remove_task: "removed",
  reopen_task: "reopened",
  start_iteration: "started",
  undo: "undid",
  update_task: "changed",
};

function renderSidebar(plan, view) {
  const rows = [...plan.groups.values()].map((group) => drawIteration(group, plan.tasksOf(group.id), view));
  show("whole", drawIteration({ id: "", title: "Whole plan" }, plan.tasksOf(""), view));
  show("iterations", rows);
  const claims = groupBy([...plan.tasks.values()].filter((task) => task.claim), (task) => task.claim.agent);
  const holders = [...claims.keys()].sort().map((agent) => drawHolder(agent, claims.get(agent)));
  show("holders", holders.length ? holders : html("p", { class: "empty" }, "No task is claimed."));
  show("events", plan.events.map(drawEvent));
  byId("activity").hidden = !plan.events.length;
}

function drawIteration(group, tasks, view) {
  const { done, total } = progress(tasks);
  return html(
    "button",
    { class: "iteration", "data-group": group.id, "aria-pressed": `${group.id === view.group}`, title: group.title },
    html("span", { class: "name" }, group.version && html("code", {}, group.version), group.title),
    group.current && html("span", { class: "now" }, "now"),
    html("span", { class: "count" }, total ? `${number(done)}/${number(total)}` : number(tasks.length)),
    total > 0 && progressBar(tasks),
  );
}

function drawHolder(agent, tasks) {
  const { worktree } = tasks[0].claim;
  const since = tasks.reduce((first, task) => Math.min(first, task.claim.since), Infinity);
  return html(
    "div",
    { class: "holder" },
    html("p", {}, agentTag(agent), worktree && html("span", { class: "worktree" }, `in ${worktree}`), timeFrom(since)),
    tasks.map(taskLink),
  );
}

function drawEvent({ time, agent, operation, summary, tasks }) {
  const verb = VERBS[operation] ?? `${operation.replaceAll("_", " ")}:`;
  return html(
    tasks.length ? "button" : "p",
    { class: "event", "data-task": tasks[0], title: summary },
    html("span", {}, agent && html("b", {}, `${agent} `), `${verb} ${summary}`),
    timeFrom(time),
  );
}

/** A long plan opens with its current iteration in sight. */
function revealCurrentIteration() {
  const list = byId("iterations");
  const row = list.querySelector(".now")?.parentNode;
  if (row && row.offsetTop + row.offsetHeight > list.clientHeight) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}
