// What the reader is looking at, and keeping it current.

const POLL_MILLISECONDS = 500;

const { snapshot: firstSnapshot, live } = JSON.parse(byId("data").textContent);
const address = new URLSearchParams(location.hash.slice(1));
const view = {
  group: address.get("group") ?? "",
  task: address.get("task") ?? "",
  search: "",
  finished: false,
  zoom: null,
  limits: {},
};
let plan = indexed(firstSnapshot);

function indexed(snapshot) {
  const tasks = new Map(snapshot.tasks.map((task) => [task.id, task]));
  const byGroup = groupBy(snapshot.tasks, (task) => task.group);
  return {
    ...snapshot,
    tasks,
    groups: new Map(snapshot.groups.map((group) => [group.id, group])),
    currentGroup: snapshot.groups.find((group) => group.current)?.id,
    links: linkTasks(tasks),
    tasksOf: (group) => (group ? (byGroup.get(group) ?? []) : snapshot.tasks),
  };
}

function matching(tasks, search) {
  const words = search.toLowerCase().split(/\s+/);
  return tasks.filter((task) => {
    const text = [task.text, task.id, task.claim?.agent, task.agent, task.notes].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function render() {
  // A group that is gone for a moment, while an editor saves, is still chosen when it is back.
  const shown = { ...view, group: plan.groups.has(view.group) ? view.group : "" };
  const inScope = plan.tasksOf(shown.group);
  const inView = view.search ? matching(inScope, view.search) : inScope;
  const { done, total } = progress(plan.tasksOf(""));
  document.title = `${done}/${total} · ${plan.title}`;
  show("title", plan.title);
  show("file", plan.file);
  show("warnings", plan.warnings.map((warning) => html("li", {}, warning))).hidden = !plan.warnings.length;
  keepingPlace(() => {
    renderSidebar(plan, shown);
    renderScope(plan, inScope, inView, shown);
    renderColumns(plan, inView, shown);
    renderDetails(plan, shown);
    renderGraph(plan, inView, shown);
  });
  updateTimes(live ? Date.now() / 1000 : plan.time);
}

/** Redrawing must not cost the reader their scroll positions or the keyboard's focus. */
function keepingPlace(redraw) {
  const scrolled = [...document.querySelectorAll(".cards")].map((list) => [list.id, list.scrollTop]);
  const focused = document.activeElement;
  const region = focused.closest("[id]")?.id;
  redraw();
  for (const [id, top] of scrolled) byId(id)?.scrollTo({ top });
  if (focused.isConnected) return;
  const same = (button) => ["task", "group", "more"].every((key) => button.dataset[key] === focused.dataset[key]);
  [...(byId(region)?.querySelectorAll("button") ?? [])].find(same)?.focus({ preventScroll: true });
}

function change(changes) {
  Object.assign(view, changes);
  const kept = Object.entries({ group: view.group, task: view.task }).filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
  render();
  revealSelection();
}

function showConnection(state, label, problem = "") {
  if (byId("connection").className !== state) fill(byId("connection"), { class: state }, [label]);
  if (byId("problem").textContent !== problem) show("problem", problem).hidden = !problem;
}

async function askForNews(revision) {
  try {
    return await (await fetch(`news?${revision}`)).json();
  } catch {
    return null;
  }
}

async function follow() {
  for (let revision = ""; ; ) {
    const news = document.hidden ? undefined : await askForNews(revision);
    if (news === null) showConnection("lost", "Disconnected", "The board’s server has stopped. Run powerplan board again.");
    else if (news?.problem) showConnection("stale", "Paused", `${news.problem} This is the plan as it was last read.`);
    else if (news) showConnection("live", "Live");
    if (news?.snapshot) {
      [revision, plan] = [news.revision, indexed(news.snapshot)];
      render();
    }
    await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
  }
}

document.addEventListener("click", (event) => {
  const { task, group, more } = event.target.closest("button")?.dataset ?? {};
  if (task !== undefined) change({ task: task === view.task ? "" : task });
  if (group !== undefined) change({ group, task: "", limits: {} });
  if (more) change({ limits: { ...view.limits, [more]: (view.limits[more] ?? CARDS_AT_ONCE) * 4 } });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") change({ task: "" });
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  }
});
byId("search").addEventListener("input", (event) => change({ search: event.target.value.trim(), limits: {} }));
byId("finished").addEventListener("change", (event) => change({ finished: event.target.checked }));
for (const [id, factor] of [["zoom-in", 1.25], ["zoom-out", 0.8]]) {
  byId(id).addEventListener("click", () => {
    view.zoom = Math.min(2, Math.max(0.25, byId("graph").style.zoom * factor));
    zoomGraph(view.zoom);
  });
}
addEventListener("resize", () => zoomGraph(view.zoom));
panByDragging(byId("viewport"));

render();
revealCurrentIteration();
if (live) {
  setInterval(() => updateTimes(Date.now() / 1000), 10_000);
  follow();
} else {
  const saved = new Date(plan.time * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  showConnection("saved", `Saved ${saved}`);
}
