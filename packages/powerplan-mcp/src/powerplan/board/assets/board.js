// What the reader is looking at, and how it changes.

const start = JSON.parse(byId("data").textContent);
const view = { ...viewInAddress(start.plan), finished: false, unfolded: false, zoom: null, limits: {} };
const known = { plan: indexed(NO_SNAPSHOT), revision: "", problem: "", run: null, forecast: start.forecast, plans: [], titles: new Map() };
let findOpener = () => null;

const minute = () => Math.floor(Date.now() / 60_000);

function render() {
  const { plan, run, forecast } = known;
  // A group that is gone for a moment, while an editor saves, is still chosen when it is back.
  const shown = { ...view, group: plan.groups.has(view.group) ? view.group : "", task: plan.isLoaded ? view.task : "" };
  Object.assign(shown, { work: workByTask(plan, run), costs: new Map(Object.entries(run?.costs ?? {})) });
  const task = plan.tasks.get(view.task);
  const chain = task && chainOf(plan, task, view.finished);
  const isSearching = Boolean(view.search.trim());
  if (task) known.titles.set(task.id, task.text);
  keepingFocus(() => {
    const states = { selected: shown.task, "task-gone": shown.task && !task, searching: isSearching, blank: !plan.isLoaded };
    for (const [name, isOn] of Object.entries(states)) document.body.classList.toggle(name, Boolean(isOn));
    renderHeader(known, view, start.live);
    whenChanged("sidebar", [plan, shown.group, minute()], () => renderSidebar(plan, shown));
    renderDetails(plan, chain, shown, known.titles.get(view.task));
    show("found", isSearching && renderResults(plan, search(plan, view.search, shown.group), shown));
    if (!isSearching) {
      renderAttention(plan, known.plans, shown);
      renderRun(plan, run, shown);
      renderScope(plan, forecast, shown, plan.isLoaded && shown.group !== view.group && view.group);
      renderColumns(plan, shown);
      const timeline = [plan, forecast, shown.group, view.agents, view.limits.path];
      whenChanged("timeline", timeline, () => renderTimeline(plan, forecast, shown));
    }
    const graph = [plan, shown.group, shown.task, view.finished, view.unfolded, view.zoom, innerWidth, innerHeight];
    if (chain || !(isSearching || shown.task)) whenChanged("graph", graph, () => renderGraph(plan, chain, shown));
  });
}

function change(changes) {
  const before = { ...view };
  Object.assign(view, changes);
  writeAddress(view);
  const differs = (...keys) => keys.some((key) => view[key] !== before[key]);
  const focused = document.activeElement;
  const wasInDock = byId("dock").contains(focused);
  if (view.task && differs("task") && !(before.task && wasInDock)) findOpener = bookmarkOf(focused);
  if (differs("plan") && start.live) Object.assign(known, { plan: indexed(NO_SNAPSHOT), revision: "", problem: "", run: null, forecast: null });
  if (differs("plan", "group", "search")) view.limits = {};
  if (differs("plan", "group", "task")) Object.assign(view, { zoom: null, unfolded: false });
  render();
  if (differs("plan", "group", "search")) scrollTo(0, 0);
  if (differs("plan", "group", "task")) byId("viewport").scrollTo(0, 0);
  if (differs("group")) revealIteration();
  if (differs("task", "unfolded", "zoom") || (view.task && differs("group", "search"))) revealSelection();
  if (differs("task") && view.task) byId("details-title")?.focus({ preventScroll: true });
  else if (differs("task") && !differs("search", "group", "plan")) (findOpener() ?? cardOf(before.task) ?? byId("work")).focus();
}

const cardOf = (id) => buttonsIn(byId("work")).find((card) => card.dataset.task === id);

function receiveNews({ snapshot, revision, problem = "", run = problem ? known.run : null }) {
  const isFirst = !known.plan.isLoaded;
  const isOtherNews = problem !== known.problem || JSON.stringify(run) !== JSON.stringify(known.run);
  Object.assign(known, { problem, run });
  if (snapshot) Object.assign(known, { plan: indexed(snapshot, start.live), revision });
  if (snapshot || isOtherNews) render();
  if (snapshot && isFirst) {
    revealIteration();
    revealSelection();
  }
}

function showMore(button) {
  const [name, list] = [button.dataset.more, button.parentNode];
  const nth = buttonsIn(list).indexOf(button);
  change({ limits: { ...view.limits, [name]: (view.limits[name] ?? ROWS_AT_ONCE) * 4 } });
  buttonsIn(list)[nth].focus();
}

function chooseGroup(group) {
  const wasResult = byId("work").contains(document.activeElement);
  change({ group, search: "", task: "" });
  if (wasResult) byId("work").focus({ preventScroll: true });
  // On a narrow page the list of iterations lies above the columns.
  byId("scope").scrollIntoView({ block: byId("scope").offsetTop > innerHeight / 2 ? "start" : "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { plan, task, group, more, unfold, zoom, reveal } = button?.dataset ?? {};
  button?.focus({ preventScroll: true }); // Safari does not focus a button that is clicked.
  if (plan) change({ plan, task, group: "", search: "" });
  else if (task && task === view.task) byId("details-title").focus();
  else if (task !== undefined) change({ task });
  if (group !== undefined) chooseGroup(group);
  if (more) showMore(button);
  if (unfold !== undefined) change({ unfolded: true, zoom: null });
  if (zoom) change({ zoom: Math.min(2, Math.max(0.25, byId("graph").style.zoom * zoom)) });
  if (reveal) byId(reveal).scrollIntoView();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  const first = byId("work").querySelector(".card");
  const next = target.matches("button") && neighbourOf(target, key);
  if (key === "Escape" && view.task) change({ task: "" });
  else if (key === "Escape" && view.search) {
    change({ search: "" });
    byId("search").focus();
  } else if (key === "/" && target !== byId("search")) {
    byId("search").focus();
    byId("search").select();
  } else if (target === byId("search") && first && key === "ArrowDown") first.focus();
  else if (target === byId("search") && first && key === "Enter" && view.search) first.click();
  else if (next) next.focus();
  else return;
  event.preventDefault();
  setTabStops();
});

byId("search").addEventListener("input", ({ target }) => change({ search: target.value, task: "" }));
byId("search").addEventListener("focus", () => setTimeout(known.plan.searchIndex));
byId("plans").addEventListener("change", ({ target }) => change({ plan: target.value, group: "", task: "", search: "" }));
byId("agents").addEventListener("input", ({ target }) => change({ agents: target.value }));
byId("finished").addEventListener("change", ({ target }) => change({ finished: target.checked }));
byId("unfolded").addEventListener("change", ({ target }) => change({ unfolded: target.checked, zoom: null }));
addEventListener("popstate", () => change(viewInAddress(start.plan)));
addEventListener("resize", render);
panByDragging(byId("viewport"));

history.scrollRestoration = "manual";
byId("agents").disabled = !start.live;
if (start.live && view.plan !== start.plan) render();
else receiveNews(start.news);
if (start.live) {
  const remember = (key) => (value) => {
    known[key] = value;
    render();
  };
  const wanted = () => ({ plan: view.plan, known: known.revision });
  // What is left of a claimed task shrinks as time passes.
  const forecastWanted = () => ({ ...wanted(), agents: view.agents, minute: known.plan.in_hours && minute() });
  followPlan(wanted, receiveNews);
  followForecast(forecastWanted, remember("forecast"));
  followPlans(remember("plans"));
  setInterval(() => document.hidden || render(), 20_000);
}
