// The forecast: when the work ends, who does what until then, and the critical path.

const MOST_BARS = 400;
const MOST_TICKS = 6;

function duration(amount, { unit }) {
  if (unit !== "hours") return counted(amount, unit === "rounds" ? "round" : "cost unit");
  const minutes = Math.round(amount * 60);
  const [hours, rest] = [Math.floor(minutes / 60), minutes % 60];
  return [hours && `${number(hours)} h`, (rest || !hours) && `${rest} min`].filter(Boolean).join(" ");
}

/** Of the whole plan, or of an iteration's last task as the whole is scheduled. */
function finishOf(plan, forecast, groupId) {
  const slots = forecast?.schedule?.filter((slot) => !groupId || plan.tasks.get(slot.id)?.group === groupId);
  if (!slots?.length) return "";
  const end = groupId ? slots.reduce((last, slot) => Math.max(last, slot.end), 0) : forecast.finish;
  const scheduled = new Set(slots.map((slot) => slot.id));
  const isLeftOut = (task) => ["waiting", "failed"].includes(task.state) && !(task.unmerged || task.container || scheduled.has(task.id));
  const leftOut = plan.tasksOf(groupId).filter(isLeftOut).length;
  const covered = scheduled.size + plan.tasksOf(groupId).filter((task) => task.queued).length;
  const what = leftOut ? `${number(covered)} of ${number(covered + leftOut)} open tasks done` : "Done";
  return `${what} in ${duration(end, forecast)}`;
}

function renderTimeline(plan, forecast, view) {
  const input = byId("agents");
  input.parentNode.hidden = !(forecast?.schedule?.length || view.agents || input === document.activeElement);
  if (input !== document.activeElement) input.value = view.agents || forecast?.agents || "";
  if (!forecast?.schedule) return show("timeline", quiet(forecast?.problem ?? "Working it out…"));
  const slots = forecast.schedule.filter((slot) => plan.tasks.has(slot.id)).sort((one, other) => one.start - other.start);
  const notes = forecast.notes.map((note) => quiet(note));
  if (!slots.length) return show("timeline", quiet("No work is left that an agent could do."), notes);
  const shown = slots.slice(0, MOST_BARS);
  const path = forecast.critical_path.map((id) => plan.tasks.get(id)).filter(Boolean);
  const time = (amount) => duration(amount, forecast);
  const teams = forecast.teams?.map((team) => `${counted(team.agents, "agent")}: ${time(team.finish)}`).join(" · ");
  show(
    "timeline",
    html(
      "p",
      { class: "answer" },
      html("b", {}, finishOf(plan, forecast, "")),
      forecast.finish_p90 > forecast.finish && html("span", { title: forecast.assumption }, `; allowing for wrong estimates, nine times in ten within ${time(forecast.finish_p90)}`),
    ),
    teams && html("p", { class: "teams quiet" }, teams),
    html("div", { class: "chart" }, drawLanes(plan, shown, forecast, view)),
    shown.length < slots.length && quiet(`The timeline shows the first ${MOST_BARS} of ${number(slots.length)} tasks.`),
    html("h3", {}, html("span", { class: "key critical" }, "Critical path"), html("span", { class: "count" }, counted(path.length, "task"))),
    html("div", { class: "path", "data-list": "path" }, someOf("path", path, view, taskLink)),
    notes,
  );
}

function drawLanes(plan, slots, forecast, view) {
  const end = slots.reduce((last, slot) => Math.max(last, slot.end), 0) || 1;
  const percent = (amount) => `${((amount / end) * 100).toFixed(3)}%`;
  const critical = new Set(forecast.critical_path);
  const drawBar = (slot) => {
    const task = plan.tasks.get(slot.id);
    const isCritical = critical.has(task.id);
    const span = `${duration(slot.start, forecast)} to ${duration(slot.end, forecast)}`;
    const label = `${titleOf(task)}: ${span}${isCritical ? ", on the critical path" : ""}`;
    const classes = ["slot", task.state, isCritical && "critical", view.group && task.group !== view.group && "other"];
    const style = `left: ${percent(slot.start)}; width: ${percent(slot.end - slot.start)}`;
    const attributes = { class: classes.filter(Boolean).join(" "), "data-task": task.id, title: label, "aria-label": label, style };
    return html("button", attributes, titleOf(task));
  };
  const lanes = [...groupBy(slots, (slot) => slot.agent)].sort(([one], [other]) => one.localeCompare(other, "en", { numeric: true }));
  const holders = new Set(plan.having("claim").map((task) => task.claim.agent));
  const drawLane = ([agent, own]) =>
    html(
      "div",
      { class: "lane", "data-key": agent },
      html("span", { class: "who" }, holders.has(agent) ? agentTag(agent) : `Agent ${agent}`),
      html("div", { class: "track" }, own.map(drawBar)),
    );
  const ticks = ticksUpTo(end).map((tick) =>
    html("span", { style: `left: ${percent(tick)}` }, !tick ? "now" : forecast.unit === "hours" ? duration(tick, forecast) : number(tick)),
  );
  // Each bar keeps room for a word or two; a long timeline scrolls.
  const longest = Math.max(...lanes.map(([, own]) => own.length));
  return html(
    "div",
    { class: "lanes", "data-list": "timeline", style: `min-width: ${100 + longest * 48}px` },
    html("div", { class: "lane axis", "aria-hidden": "true" }, html("span", { class: "who" }), html("div", { class: "track" }, ticks)),
    lanes.sort(([one], [other]) => holders.has(other) - holders.has(one)).map(drawLane),
  );
}

function ticksUpTo(end) {
  const power = 10 ** Math.floor(Math.log10(end / MOST_TICKS));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => end / each <= MOST_TICKS);
  return Array.from({ length: Math.ceil((end * 0.94) / step) }, (_, nth) => nth * step);
}
