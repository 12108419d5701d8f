// The run: what each agent and the queue are doing, what it has cost, and why it has paused or stopped.

const STAGES = {
  working: "claimed",
  repairing: "claimed",
  "in review": "claimed",
  "being checked": "ready",
  queued: "ready",
  "to be repaired": "failed",
  "sent back": "waiting",
  paused: "waiting",
  interrupted: "waiting",
  kept: "waiting",
  held: "claimed",
  failed: "failed",
};

const money = (usd) => usd?.toLocaleString("en", { style: "currency", currency: "USD" });
const stageBadge = (stage) => html("b", { class: `badge stage ${STAGES[stage]}` }, capitalised(stage));
const drawCommand = (command) => html("code", { class: "command" }, command);
const drawOutput = (output) => output && html("pre", { class: "output", tabindex: 0 }, output);

function timeOfDay(moment, plan) {
  const weekday = Math.abs(moment - plan.now()) > 12 * 3600 ? "short" : undefined;
  return new Date(moment * 1000).toLocaleString(undefined, { weekday, hour: "numeric", minute: "2-digit" });
}

/** By task, the run's work that is still open. What a person has dealt with since is left out. */
function workByTask(plan, run) {
  const stillHolds = ({ stage }, task) => {
    if (!task || task.state === "done" || !STAGES[stage]) return false;
    if (stage === "failed") return task.state === "failed";
    if (stage === "held") return task.held;
    return !run.ended || (stage === "queued" ? task.queued : task.state !== "dropped");
  };
  const open = (run?.work ?? []).flatMap((work) => work.tasks.filter((id) => stillHolds(work, plan.tasks.get(id))).map((id) => [id, work]));
  return new Map(open);
}

/** Of work that is under way or held, the run knows more than the record. */
const latestOf = (task, plan, work) => (work && (task.held || task.state === "claimed") ? work.activity || work.reason : reasonOf(task, plan));

function renderRun(plan, run, view) {
  byId("run").hidden = !run;
  if (!run) return;
  const order = Object.keys(STAGES);
  const works = [...new Set(view.work.values())].sort((one, other) => order.indexOf(one.stage) - order.indexOf(other.stage));
  const state = run.state === "ended" && run.reason ? "stopped" : run.state;
  const spent = money(run.cost_usd) ?? (run.tokens > 0 && counted(run.tokens, "token"));
  const facts = [
    `${number(run.landed)} of ${number(run.expected)} landed`,
    spent && `${spent}${run.ended ? "" : " so far"}`,
    run.ended ? [timeFrom(run.ended, plan), " ago"] : ["for ", timeFrom(run.started, plan)],
    run.is_checking_trunk && `checking ${run.branch}`,
  ];
  const bill = run.estimated_cost_usd === null ? "" : `, ${money(run.estimated_cost_usd)} in all`;
  const cause = run.until ? `Until ${timeOfDay(run.until, plan)}: ${run.reason}` : run.reason;
  show(
    "run",
    html(
      "div",
      { class: "toolbar" },
      html("h2", {}, `Run on ${run.branch}`),
      html("b", { class: `badge condition ${state}`, role: "status" }, capitalised(state)),
      facts.map((fact) => fact && html("span", { class: "fact" }, fact)),
      run.estimated_finish && html("span", { class: "estimate" }, `At this pace: done at ${timeOfDay(run.estimated_finish, plan)}${bill}`),
    ),
    cause && html("div", { class: `cause ${state}` }, html("p", { dir: "auto" }, cause), drawOutput(run.output), run.remedy && html("p", { class: "next" }, `Next: ${run.remedy}`)),
    works.length > 0 && html("div", { class: "works", "data-list": "works" }, someOf("works", works, view, (work) => drawWork(plan, work, view))),
  );
}

function drawWork(plan, work, view) {
  const task = plan.tasks.get(work.tasks.find((id) => view.work.has(id)));
  const others = work.tasks.length > 1 && ` and ${number(work.tasks.length - 1)} more`;
  return html(
    "button",
    { class: "work", "data-task": task.id },
    html("span", { class: "doing" }, stageBadge(work.stage)),
    html("span", { class: "who" }, work.agent && agentTag(work.agent)),
    html("span", { class: "text", dir: "auto" }, titleOf(task), others),
    remark(work.activity || work.reason),
    html("span", { class: "count" }, money(work.cost_usd)),
    timeFrom(work.since, plan),
  );
}

function drawAttempts(plan, task) {
  const draw = ({ agent, since, text, output }) =>
    html(
      "div",
      { class: "attempt", "data-key": since },
      html("p", { dir: "auto" }, agent && [agentTag(agent), ", "], timeFrom(since, plan), ` ago: ${text}`),
      drawOutput(output),
    );
  return task.attempts && html("div", { class: "attempts" }, html("h3", {}, "Attempts that did not land"), task.attempts.toReversed().map(draw));
}

const drawCommands = ({ commands }) =>
  commands?.map(([purpose, command]) => html("p", { class: "move" }, html("span", { class: "quiet" }, `${purpose}: `), drawCommand(command)));
