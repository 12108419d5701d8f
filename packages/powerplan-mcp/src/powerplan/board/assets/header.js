// Which plan this is, the choice of others, and whether it is current.

function renderHeader({ plan, plans, problem }, view, isLive) {
  document.title = `${problem ? "Paused · " : ""}${plan.isLoaded ? `${plan.done}/${plan.total} · ` : ""}${plan.title}`;
  show("title", plan.title);
  show("file", plan.file, plan.branch && ` on ${plan.branch}`);
  const options = plans.map(({ path, progress }) => html("option", { value: path, "data-key": path }, `${path} (${progress})`));
  const choice = show("plans", options);
  choice.hidden = plans.every(({ path }) => path === view.plan);
  choice.value = view.plan;
  if (byId("search").value !== view.search) byId("search").value = view.search;

  const saved = () => new Date(plan.time * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const state = !isLive ? "saved" : problem ? "paused" : plan.isLoaded ? "live" : "loading";
  show("connection", isLive ? capitalised(state) : `Saved ${saved()}`).className = state;
  show("problem", problem, problem && plan.isLoaded && " This is the plan as it was last read.").hidden = !problem;
  show("warnings", plan.warnings.map((warning) => html("li", {}, warning))).hidden = !plan.warnings.length;
}
