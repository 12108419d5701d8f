// All that is known about the selected task, beginning with why it waits.

const MOST_ROOTS = 5;
const SOURCES = {
  marker: "as a marker says",
  words: "as the text says",
  waves: "by the plan’s waves",
  numbered: "by the numbering",
  phase: "by the order of the phases",
  steps: "as steps of one task",
};

/** `lastTitle` is what the selected task was called, if the page saw it before it went. */
function renderDetails(plan, chain, view, lastTitle) {
  const gone = `${lastTitle ? `“${lastTitle}”` : `The task ${view.task}`} is not in this plan now.`;
  const content = chain ? drawDetails(plan, chain, view) : [drawHeading(gone), quiet("It may have been removed or reworded.")];
  show("details", view.task && html("div", { class: "sheet", "data-key": view.task, tabindex: 0 }, content));
}

const drawHeading = (text) => html("h2", { id: "details-title", tabindex: -1, dir: "auto" }, text);

function drawDetails(plan, chain, view) {
  const { task } = chain;
  const work = view.work.get(task.id);
  const reason = latestOf(task, plan, work);
  const list = (name, title, rows, draw = taskLink) =>
    rows.length > 0 && html("div", { class: name, "data-list": name }, html("h3", {}, title), someOf(name, rows, view, draw));
  const homeOf = (each) => each.id_there && each.group !== task.group && remark(`In ${each.group}`);
  const withReason = (each) => taskLink(each, homeOf(each), remark(each.claim ? `Claimed by ${each.claim.agent}` : (reasonOf(each, plan) ?? "Ready")));
  const tasksOf = (ids) => ids.map((id) => plan.tasks.get(id)).filter(Boolean);
  const checklist = plan.checklistOf(task);
  const implied = (task.after ?? []).filter(([, source]) => source !== "nesting");
  const subtasks = plan.having("parent").filter((each) => each.parent === task.id && each.owner !== task.id);
  const unlocked = reach(plan.links.after(task.id), (id) => (plan.tasks.has(id) ? [] : plan.links.after(id)));
  return [
    html("p", { class: `state ${task.state}` }, stateIcon(task.state), STATES[task.state], work && work.stage !== "failed" && stageBadge(work.stage)),
    drawHeading(titleOf(task)),
    reason && html("p", { class: `reason ${task.state}`, dir: "auto" }, reason),
    task.commands && html("div", { class: "moves" }, drawCommands(task)),
    task.question && !task.held && quiet("Or type a line that starts with “answer:” under the task in the plan."),
    drawAttempts(plan, task),
    task.id_there && view.plan && html("button", { class: "finish", "data-plan": task.group, "data-task": task.id_there }, `Open ${task.group}`),
    list("roots", chain.stuck.length > 1 ? "Root causes" : "Root cause", chain.stuck, withReason),
    !chain.stuck.length && list("first", "Has to finish first", chain.first.slice(0, MOST_ROOTS), withReason),
    task.notes && html("div", { class: "written" }, html("h3", {}, "Notes"), html("p", { class: "notes", dir: "auto" }, task.notes.join("\n"))),
    list("checklist", "Checklist", checklist),
    drawFacts(plan, task, view),
    list("needs", "Needs", task.needs ?? [], (id) => (plan.tasks.has(id) ? taskLink(plan.tasks.get(id), homeOf(plan.tasks.get(id))) : html("p", {}, plan.node(id)?.text ?? id))),
    list("after", "Comes after", implied, (each) => drawAwaited(plan, ...each)),
    list("subtasks", "Subtasks", subtasks),
    list("unlocks", "Unlocks", tasksOf([...unlocked].filter((id) => id !== task.parent))),
    list("parent", "Part of", tasksOf([task.parent])),
    list("rivals", "Excludes", tasksOf(task.rivals ?? [])),
  ];
}

function drawAwaited(plan, id, source) {
  const [node, why] = [plan.node(id), remark(capitalised(SOURCES[source] ?? ""))];
  if (node.state) return taskLink(node, why);
  const members = reach([id], (each) => (plan.tasks.has(each) ? [] : plan.links.before(each)));
  const count = [...members].filter((each) => plan.tasks.has(each)).length;
  return html("p", {}, node.is_heading ? node.text : `${counted(count, "task")} above it`, why);
}

function drawFacts(plan, task, view) {
  const { claim, failure, question } = task;
  const group = plan.groups.get(task.group);
  const ago = (act) => act?.since && [timeFrom(act.since, plan), " ago"];
  const inherited = task.urgency && `${task.urgency}, from a task that waits for it${task.priority ? ` (its own is ${task.priority})` : ""}`;
  const facts = {
    "Held by": claim && [agentTag(claim.agent), ` ${placeOf(claim, plan)}`],
    Claimed: claim && [ago(claim), claim.until > plan.now() && ["; lapses in ", timeFrom(claim.until, plan)]],
    Finished: task.unmerged && finisherOf(task, plan),
    Failed: failure?.since && [ago(failure), ` ${placeOf(failure, plan)}`],
    Asked: ago(question),
    Signed: task.agent && agentTag(task.agent),
    For: task.for_person ? "A person" : task.for,
    Priority: inherited || task.priority,
    Value: task.value !== undefined && number(task.value),
    Cost: task.cost !== undefined && (plan.in_hours ? duration(task.cost, { unit: "hours" }) : number(task.cost)),
    "Spent in this run": money(view.costs.get(task.id)),
    Chance: task.chance?.toLocaleString("en", { style: "percent" }),
    Tags: task.tags?.join(", "),
    Files: task.files?.join(", "),
    In: [groupTitle(group), group.kind === "archived" ? ", in the archive" : group.kind !== "elsewhere" && `, line ${task.line}`],
    Id: html("code", {}, task.name ?? task.id_there ?? task.id),
  };
  const row = ([name, value]) => value && [html("dt", { "data-key": name }, name), html("dd", { "data-key": name }, value)];
  return html("dl", {}, Object.entries(facts).map(row));
}
