// The small pieces and phrases that several parts of the page share.

const STATES = {
  waiting: "Waiting",
  ready: "Ready",
  claimed: "Claimed",
  failed: "Failed",
  done: "Done",
  dropped: "Dropped",
  backlog: "Set aside",
};
const ROWS_AT_ONCE = 50;

const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const number = (value) => NUMBERS.format(value);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const groupName = (group) => group.version ?? group.title;
const groupTitle = (group) => [group.version, group.title].filter(Boolean).join(" · ");
const titleOf = (task) => task.text || "(no title)";
const quiet = (...children) => html("p", { class: "quiet" }, children);
const askedBy = ({ agent, text }) => `${agent ?? "Someone"} asks: ${text}`;
const stateIcon = (state) => html("i", { class: `icon ${state}`, role: "img", "aria-label": STATES[state] });

function agentTag(agent) {
  const hue = [...agent].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * 137) % 360, 0);
  const initial = agent.match(/\d{1,2}$/)?.[0] ?? [...agent][0]; // The agents of a run differ only in their numbers.
  const look = { class: "avatar", "aria-hidden": "true", "data-initial": initial, style: `--hue: ${hue}` };
  return html("span", { class: "agent" }, html("i", look), html("span", {}, agent));
}

/** Where something was done, such as "in cards on ada/cards". The board's own checkout needs no name. */
function placeOf({ worktree, branch }, plan) {
  const isWorthSaying = branch && (worktree || branch !== plan.branch);
  return [worktree && `in ${worktree}`, isWorthSaying && `on ${branch}`].filter(Boolean).join(" ");
}

function failureOf({ failure }, plan) {
  const who = `Failed ${failure.agent ? `by ${failure.agent}` : placeOf(failure, plan)}`.trim();
  if (failure.text) return `${who}: ${failure.text}`;
  return failure.since ? `${who}, with no reason given` : who;
}

/** Why a task stands where it does, in a sentence. */
function reasonOf(task, plan) {
  if (task.failure) return failureOf(task, plan);
  if (task.held) return task.question.text;
  if (task.question) return askedBy(task.question);
  if (task.lapse && task.state === "ready") {
    return [task.lapse.agent, "let the claim lapse", placeOf(task.lapse, plan)].join(" ").trim();
  }
  if (task.attempts && task.state === "ready") return `The last attempt did not land: ${task.attempts.at(-1).text}`;
  return task.claim ? "" : task.reason;
}

const taskLink = (task, ...remarks) =>
  html(
    "button",
    { class: "link", "data-task": task.id },
    stateIcon(task.state),
    html("span", {}, html("span", { class: "text", dir: "auto" }, titleOf(task)), remarks),
  );
const remark = (...children) => html("span", { class: "why", dir: "auto" }, children);

/** The first rows of a list, and a button for more. The selected task is never left out. */
function someOf(name, rows, view, draw, selected) {
  const limit = view.limits[name] ?? ROWS_AT_ONCE;
  const shown = rows.slice(0, limit);
  const more = html("button", { class: "more", "data-more": name }, `Show more (${number(rows.length - limit)})`);
  return [shown.map((row) => draw(row)), rows.length > limit && more, selected && !shown.includes(selected) && draw(selected)];
}

/** How long it is between `moment` and the plan's present. */
function timeFrom(moment, plan) {
  const minutes = Math.round(Math.abs(plan.now() - moment) / 60);
  const hours = Math.round(minutes / 60);
  const long = hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} d`;
  return html("time", { datetime: new Date(moment * 1000).toISOString() }, minutes < 90 ? `${minutes || "<1"} min` : long);
}

/** `shares` has the number of tasks in each state. */
function progressBar(shares) {
  const states = Object.keys(shares).filter((state) => shares[state]);
  const label = states.map((state) => `${shares[state]} ${STATES[state].toLowerCase()}`).join(", ");
  const segments = states.map((state) => html("i", { class: state, style: `flex-grow: ${shares[state]}` }));
  return html("span", { class: "bar", role: "img", "aria-label": label || "No tasks", title: label }, segments);
}
