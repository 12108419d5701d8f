// What every part of the page shares. The scripts are joined into one module, in the order that page.py gives.

const STATES = {
  waiting: "Waiting",
  ready: "Ready",
  claimed: "Claimed",
  failed: "Failed",
  done: "Done",
  dropped: "Dropped",
  backlog: "Backlog",
};

const byId = (id) => document.getElementById(id);

/** Children that are strings become text nodes: nothing from the plan is ever parsed as markup. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.replaceChildren();
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const show = (id, ...children) => fill(byId(id), {}, children);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const number = (value) => value.toLocaleString("en");
const groupName = (group) => group.version ?? group.title;
const stateIcon = (state) => html("i", { class: `icon ${state}`, role: "img", "aria-label": STATES[state] });

function avatar(agent) {
  const node = html("i", { class: "avatar", "aria-hidden": "true", "data-initial": [...agent][0] });
  const hue = [...agent].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * 47) % 360, 0);
  node.style.setProperty("--hue", hue);
  return node;
}

const agentTag = (agent) => html("span", { class: "agent" }, avatar(agent), html("span", {}, agent));

const taskLink = (task) =>
  html(
    "button",
    { class: "link", "data-task": task.id },
    stateIcon(task.state),
    html("span", { class: "text", dir: "auto" }, task.text || task.id),
  );

/** The time between now and `moment`, which `updateTimes` writes and keeps current. */
const timeFrom = (moment) => html("time", { "data-moment": moment, title: new Date(moment * 1000).toLocaleString() });

function updateTimes(now) {
  for (const node of document.querySelectorAll("time")) {
    const minutes = Math.round(Math.abs(now - node.dataset.moment) / 60);
    const hours = Math.round(minutes / 60);
    const long = hours < 48 ? `${hours} h` : `${Math.round(hours / 24)} d`;
    node.textContent = minutes < 90 ? `${minutes || "<1"} min` : long;
  }
}

function progressBar(tasks) {
  const byState = groupBy(tasks, (task) => task.state);
  const states = ["done", "claimed", "failed", "ready", "waiting"].filter((state) => byState.has(state));
  const label = states.map((state) => `${byState.get(state).length} ${state}`).join(", ");
  const segments = states.map((state) => {
    const segment = html("i", { class: state });
    segment.style.flexGrow = byState.get(state).length;
    return segment;
  });
  return html("span", { class: "bar", role: "img", "aria-label": label || "No tasks", title: label }, segments);
}

function progress(tasks) {
  const count = (state) => tasks.filter((task) => task.state === state).length;
  return { done: count("done"), total: tasks.length - count("backlog") - count("dropped") };
}
