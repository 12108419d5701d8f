// The dependency graph: which tasks it shows, and drawing them.

const MOST_BOXES = 60;
const EXCERPT = { boxes: 30, fromEach: 6 };
const SMALLEST_FIT = 0.75;
const URGENCY = ["claimed", "failed", "ready", "waiting", "backlog", "dropped", "done"];

/** Every edge of the plan, from what comes first to what waits for it, and each task's edges. */
function linkTasks(tasks) {
  const edges = [];
  const link = (from, to, kind) => from !== to && tasks.has(from) && edges.push({ from, to, kind });
  for (const task of tasks.values()) for (const need of task.needs ?? []) link(need, task.id, "needs");
  // A plan that only nests has an outline, not a graph: nesting shows where it holds up something else.
  const involved = new Set(edges.flatMap((edge) => [edge.from, edge.to]));
  for (const task of tasks.values()) {
    if (involved.has(task.parent)) {
      link(task.id, task.parent, "nested");
      involved.add(task.id);
    }
    for (const rival of task.rivals ?? []) if (tasks.get(rival)?.line < task.line) link(rival, task.id, "excludes");
  }
  const [into, outOf] = [groupBy(edges, (edge) => edge.to), groupBy(edges, (edge) => edge.from)];
  const ordering = (found = []) => found.filter((edge) => edge.kind !== "excludes");
  return {
    into: (id) => into.get(id) ?? [],
    before: (id) => ordering(into.get(id)).map((edge) => edge.from),
    after: (id) => ordering(outOf.get(id)).map((edge) => edge.to),
    beside: (id) => [...(into.get(id) ?? []).map((e) => e.from), ...(outOf.get(id) ?? []).map((e) => e.to)],
  };
}

/** The open work in view and what it directly needs. If that is too much to read, what comes next. */
function chooseBoxes({ tasks, links, currentGroup }, inView, view) {
  const linked = inView.filter((task) => links.beside(task.id).length);
  const open = linked.filter((task) => task.state !== "done");
  const own = view.finished || view.search || !open.length ? linked : open;
  const wanted = new Set(own.flatMap((task) => [task.id, ...links.into(task.id).map((edge) => edge.from)]));
  if (view.search) for (const task of own) for (const id of links.after(task.id)) wanted.add(id);
  const chosen = tasks.has(view.task) && links.beside(view.task).length ? view.task : null;
  if (chosen && (wanted.size > MOST_BOXES || !wanted.has(chosen))) {
    const goesOn = (id) => view.finished || id === chosen || tasks.get(id).state !== "done";
    const back = (id) => (goesOn(id) ? links.before(id) : []);
    const [before, after] = [back, links.after].map((step) => reach([chosen], step, EXCERPT.boxes / 2));
    const ids = new Set([...before, ...after, ...links.beside(chosen).slice(0, EXCERPT.boxes)]);
    return { ids, note: `What comes before and after ${chosen}, nearest first` };
  }
  if (wanted.size <= MOST_BOXES) return { ids: wanted };
  const urgency = (task) => URGENCY.indexOf(task.state) * 2 + (task.group !== currentGroup);
  const ids = new Set();
  const onward = (id) => links.after(id).filter((other) => wanted.has(other));
  for (const task of own.filter((each) => onward(each.id).length).sort((one, other) => urgency(one) - urgency(other))) {
    if (ids.size < EXCERPT.boxes) reach([task.id], onward, ids.size + EXCERPT.fromEach, ids);
  }
  if (!ids.size) reach([own[0].id], links.beside, EXCERPT.boxes, ids);
  const note = `The next ${ids.size} of ${number(wanted.size)} linked tasks. Select a task or an iteration for others`;
  return { ids, note };
}

/** In a dense graph, a need that a longer path implies is only clutter. */
function withoutImplied(edges) {
  const outOf = groupBy(edges.filter((edge) => edge.kind !== "excludes"), (edge) => edge.from);
  const dropped = new Set();
  for (const edge of [...outOf.values()].flat()) {
    dropped.add(edge);
    const onward = (id) => (outOf.get(id) ?? []).filter((each) => !dropped.has(each)).map((each) => each.to);
    if (!reach([edge.from], onward).has(edge.to)) dropped.delete(edge);
  }
  return edges.filter((edge) => !dropped.has(edge));
}

function renderGraph(plan, inView, view) {
  const { ids, note } = chooseBoxes(plan, inView, view);
  const all = [...ids].flatMap((id) => plan.links.into(id)).filter((edge) => ids.has(edge.from));
  const edges = all.length > 1.5 * ids.size ? withoutImplied(all) : all;
  const inFileOrder = [...ids].sort((one, other) => plan.tasks.get(one).line - plan.tasks.get(other).line);
  const parts = layOut(inFileOrder, edges);
  const chains = ids.has(view.task) && [plan.links.before, plan.links.after].map((step) => reach([view.task], step));
  const fades = (...some) => chains && !chains.some((chain) => some.every((id) => chain.has(id)));
  const empty = html("p", { class: "empty" }, "No dependencies here. Add [needs: id] to a task to draw one.");
  show("graph", parts.length ? parts.map((part) => drawPart(plan, part, view, fades)) : empty);
  const kinds = new Set(edges.map((edge) => edge.kind));
  const legend = { needs: "unlocks", nested: "part of", excludes: "one or the other" };
  show(
    "graph-note",
    [...kinds].sort().reverse().map((kind) => html("span", { class: `key ${kind}` }, legend[kind])),
    note && html("span", {}, note),
    edges.length < all.length && html("span", {}, "Implied needs are left out"),
  );
  zoomGraph(view.zoom);
}

function drawPart(plan, { width, height, boxes, routes }, view, fades) {
  const lines = routes.map(({ edge, slots }) => {
    const faded = fades(edge.from, edge.to) && ![edge.from, edge.to].includes(view.task);
    const classes = ["edge", edge.kind, `from-${plan.tasks.get(edge.from).state}`, faded ? "faded" : ""];
    return svg("g", { class: classes.join(" ") }, drawEdge(edge, slots));
  });
  const nodes = boxes.map(({ id, x, y }) => {
    const node = drawBox(plan, plan.tasks.get(id), view);
    node.classList.toggle("faded", Boolean(fades(id)));
    node.style.cssText = `left:${x}px; top:${y - BOX.height / 2}px; width:${BOX.width}px; height:${BOX.height}px`;
    return node;
  });
  return html("div", { class: "part" }, svg("svg", { width, height, "aria-hidden": "true" }, lines), nodes);
}

function drawEdge(edge, slots) {
  const [first, last] = [slots[0], slots.at(-1)];
  const steps = slots.slice(1).map((slot, index) => {
    const bend = (slots[index].x + BOX.width + slot.x - 6) / 2;
    const curve = `C${bend},${slots[index].y} ${bend},${slot.y} ${slot.x - 6},${slot.y}`;
    return `${curve} H${slot === last ? slot.x : slot.x + BOX.width}`;
  });
  const start = `M${first.x + BOX.width},${first.y}`;
  const head = edge.to === last.id ? `M${last.x},${last.y} l-7,-4 v8 z` : `${start} l7,-4 v8 z`;
  return [svg("path", { d: start + steps.join("") }), edge.kind !== "excludes" && svg("path", { class: "head", d: head })];
}

function drawBox(plan, task, view) {
  const elsewhere = view.group && task.group !== view.group ? groupName(plan.groups.get(task.group)) : "";
  return html(
    "button",
    { class: `box ${task.state}`, "data-task": task.id, "aria-pressed": `${task.id === view.task}`, title: task.text },
    stateIcon(task.state),
    html("span", { class: "text", dir: "auto" }, task.text || task.id),
    (task.claim || elsewhere) && html("small", {}, task.claim?.agent ?? elsewhere),
  );
}

/** Without a zoom of the reader's own, fit the width for as long as the text stays legible. */
function zoomGraph(zoom) {
  const graph = byId("graph");
  const widths = [...graph.querySelectorAll("svg")].map((each) => each.width.baseVal.value);
  const fit = (byId("viewport").clientWidth - 42) / Math.max(1, ...widths);
  graph.style.zoom = zoom ?? Math.min(1, Math.max(SMALLEST_FIT, fit));
}

function panByDragging(viewport) {
  viewport.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) viewport.scrollBy(-event.movementX, -event.movementY);
  });
}

/** Brings the selected box into view without scrolling the page. */
function revealSelection() {
  const viewport = byId("viewport");
  const box = viewport.querySelector("[aria-pressed=true]")?.getBoundingClientRect();
  const frame = viewport.getBoundingClientRect();
  if (!box) return;
  if (box.left < frame.left || box.right > frame.right) viewport.scrollLeft += box.left - frame.left - frame.width / 3;
  if (box.top < frame.top || box.bottom > frame.bottom) viewport.scrollTop += box.top - frame.top - frame.height / 3;
}
