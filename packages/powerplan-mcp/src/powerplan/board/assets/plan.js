// A snapshot, indexed for the questions that the page asks of it.

const NO_SNAPSHOT = { title: "powerplan", done: 0, total: 0, groups: [], tasks: [], junctions: [], events: [], warnings: [] };
const EDGE_KINDS = { marker: "needs", words: "needs", nesting: "nested" };

const isOrdering = (edge) => edge.kind !== "excludes" && edge.kind !== "file";

/** `compute(key)`, worked out once for each key. */
function perKey(compute) {
  const values = new Map();
  return (key) => values.get(key) ?? values.set(key, compute(key)).get(key);
}

/** The ids that can be reached from `starts`, nearest first, up to `most` of them. */
function reach(starts, neighboursOf, most = Infinity, found = new Set()) {
  const queue = starts.filter((id) => !found.has(id));
  for (const id of queue) {
    if (found.size >= most) break;
    if (found.has(id)) continue;
    found.add(id);
    for (const next of neighboursOf(id)) queue.push(next);
  }
  return found;
}

function indexed(snapshot, isLive) {
  const withIds = (items) => new Map(items.map((item) => [item.id, item]));
  const [tasks, junctions, groups] = [snapshot.tasks, snapshot.junctions, snapshot.groups].map(withIds);
  const byGroup = groupBy(snapshot.tasks, (task) => task.group);
  const counting = snapshot.tasks.filter((task) => ["work", "archived"].includes(groups.get(task.group).kind));
  const whole = { id: "", title: "Whole plan", done: snapshot.done, total: snapshot.total };
  const own = snapshot.tasks.filter((task) => !task.id_there);
  const node = (id) => tasks.get(id) ?? junctions.get(id);
  const checklists = groupBy(snapshot.tasks.filter((task) => task.owner), (task) => task.owner);
  const shares = new Map(snapshot.groups.map((group) => [group.id, sharesOf(group, byGroup.get(group.id) ?? [])]));
  shares.set("", sharesOf(whole, counting));
  const inWhole = [...counting, ...snapshot.tasks.filter((task) => groups.get(task.group).kind === "elsewhere")];
  const plan = {
    ...snapshot,
    isLoaded: snapshot !== NO_SNAPSHOT,
    now: () => (isLive ? Date.now() / 1000 : snapshot.time),
    tasks,
    groups,
    whole,
    node,
    shares,
    currentGroup: snapshot.groups.find((group) => group.current)?.id,
    links: linkTasks(snapshot, node),
    tasksOf: (group) => (group ? (byGroup.get(group) ?? []) : inWhole),
    checklistOf: (task) => checklists.get(task.id) ?? [],
    having: perKey((key) => own.filter((task) => task[key])),
    columnsOf: perKey((group) => sortedIntoColumns(plan, group)),
    searchIndex: perKey(() => searchIndexOf(snapshot)),
  };
  return plan;
}

/** What is done is counted as the file has it, like everywhere else. */
function sharesOf({ done, total }, tasks) {
  const count = (state) => tasks.reduce((sum, task) => sum + (task.state === state), 0);
  const [claimed, failed, ready, waiting] = ["claimed", "failed", "ready", "waiting"].map(count);
  return { done, claimed, failed, ready, waiting, backlog: Math.max(0, total - done - claimed - failed - ready - waiting) };
}

/** Every edge of the plan, from what comes first to what waits for it, and each task's edges. */
function linkTasks({ tasks, junctions }, node) {
  const edges = [];
  const link = (from, to, kind) => from !== to && node(from) && edges.push({ from, to, kind });
  for (const task of [...tasks, ...junctions]) {
    for (const need of task.needs ?? []) link(need, task.id, "needs");
    for (const [from, source] of task.after ?? []) link(from, task.id, EDGE_KINDS[source] ?? "implied");
    for (const rival of task.rivals ?? []) if (node(rival).line < task.line) link(rival, task.id, "excludes");
    for (const other of task.held_by ?? []) {
      if (node(other)?.claim && !task.rivals?.includes(other)) link(other, task.id, "file");
    }
  }
  const [into, outOf] = [groupBy(edges, (edge) => edge.to), groupBy(edges, (edge) => edge.from)];
  const around = (id) => [...(into.get(id) ?? []), ...(outOf.get(id) ?? [])];
  return {
    around,
    into: (id) => into.get(id) ?? [],
    before: (id) => (into.get(id) ?? []).filter(isOrdering).map((edge) => edge.from),
    after: (id) => (outOf.get(id) ?? []).filter(isOrdering).map((edge) => edge.to),
    beside: (id) => around(id).map((edge) => (edge.from === id ? edge.to : edge.from)),
    among: (ids) => [...ids].flatMap((id) => into.get(id) ?? []).filter((edge) => ids.has(edge.from)),
  };
}
