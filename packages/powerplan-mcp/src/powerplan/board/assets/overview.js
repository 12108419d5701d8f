// Which boxes the graph shows while no task is selected.

const MOST_BOXES = 60;
const EXCERPT = { boxes: 30, fromEach: 6 };
const URGENCY = ["claimed", "failed", "ready", "waiting", "backlog", "dropped", "done"];

/** The open work in view and what it directly needs. If that is too much to read, what comes next. */
function overviewOf(plan, view) {
  const { links, node } = plan;
  // A plan that only nests has an outline, not a graph.
  const isOrdered = (task) => task && links.around(task.id).some((edge) => edge.kind !== "nested");
  const isLinked = (task) => isOrdered(task) || (links.around(task.id).length && isOrdered(node(task.parent)));
  const linked = plan.tasksOf(view.group).filter(isLinked);
  const open = linked.filter((task) => task.state !== "done");
  const own = view.finished || !open.length ? linked : open;
  const wanted = new Set(own.map((task) => task.id));
  for (const task of own) for (const edge of links.into(task.id)) wanted.add(edge.from);
  const isInScope = (id) => !view.group || node(id).group === view.group;
  for (const id of wanted) if (!node(id).state) for (const other of links.before(id).filter(isInScope)) wanted.add(other);
  if (wanted.size <= MOST_BOXES) return { nodes: [...wanted].map(node), edges: links.among(wanted) };

  const urgency = (task) => URGENCY.indexOf(task.state) * 2 + (task.group !== plan.currentGroup);
  const onward = (id) => links.after(id).filter((other) => wanted.has(other));
  const ids = new Set();
  for (const task of own.toSorted((one, other) => urgency(one) - urgency(other))) {
    if (ids.size >= EXCERPT.boxes) break;
    if (onward(task.id).length) reach([task.id], onward, ids.size + EXCERPT.fromEach, ids);
  }
  if (!ids.size) reach([own[0].id], links.beside, EXCERPT.boxes, ids);
  const tasksIn = (some) => number([...some].filter((id) => plan.tasks.has(id)).length);
  const note = `The next ${tasksIn(ids)} of ${tasksIn(wanted)} linked tasks. Select a task or an iteration for others`;
  return { nodes: [...ids].map(node), edges: links.among(ids), note };
}
