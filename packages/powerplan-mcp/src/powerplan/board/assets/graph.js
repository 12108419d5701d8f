// Drawing the graph: the overview, or the selected task's chain fitted to its frame.

const MOST_FITTED = 30;
const MOST_UNFOLDED = 200;
const SMALLEST_FIT = 0.72;
const SMALLEST_UNWOUND = 0.85;
const NARROW_FRAME = 560;
const FRAME_MARGIN = 28;
const PART_GAP = 30;
const LEGEND = { needs: "unlocks", implied: "order of the plan", nested: "part of", excludes: "one or the other", file: "same file" };

function renderGraph(plan, chain, view) {
  const viewport = byId("viewport");
  show("graph-title", chain ? "Its chain" : "Dependencies");
  const shape = viewport.clientWidth < NARROW_FRAME ? DOWNWARDS : SIDEWAYS;
  const drawing = chain ? fittedChain(plan, chain, view, shape) : laidOut(overviewOf(plan, view), shape);
  const nodes = new Map(drawing.nodes.map((node) => [node.id, node]));
  const parts = drawing.parts.map((part) => drawPart(plan, part, nodes, view, shape));
  show("graph", parts.length ? parts : quiet("No open task here waits for another."));
  const kinds = Object.keys(LEGEND).filter((kind) => drawing.edges.some((edge) => edge.kind === kind));
  show(
    "graph-note",
    chain && nodes.size === 1 && html("span", {}, "No open task comes before or after it"),
    kinds.map((kind) => html("span", { class: `key ${kind}` }, LEGEND[kind])),
    drawing.note && html("span", {}, drawing.note),
    drawing.isThinned && html("span", {}, "Needs that follow from others are left out"),
  );
  byId("unfolded").checked = view.unfolded;
  byId("unfolded").parentNode.hidden = !(drawing.isFolded || (chain && view.unfolded));
  const widest = Math.max(1, ...drawing.parts.map((part) => sizeOf(part, shape).width));
  const fit = chain && !view.unfolded ? fitOf(drawing, shape) : Math.max(SMALLEST_FIT, (viewport.clientWidth - FRAME_MARGIN) / widest);
  byId("graph").style.zoom = view.zoom ?? Math.min(1, fit);
}

function laidOut(graph, shape) {
  const isWritten = (edge) => edge.kind === "needs";
  const written = graph.edges.filter(isWritten).length;
  const edges = withoutImplied(graph.edges, (edge) => written > 1.5 * graph.nodes.length || !isWritten(edge));
  const inFileOrder = graph.nodes.toSorted((one, other) => (one.line ?? 1e9) - (other.line ?? 1e9));
  const parts = layOut(inFileOrder.map((node) => node.id), edges, shape);
  return { ...graph, edges, parts, isThinned: edges.filter(isWritten).length < written };
}

/** As much of it as stays legible. */
function fittedChain(plan, chain, view, shape) {
  if (view.unfolded) return laidOut(partOfChain(plan, chain, MOST_UNFOLDED), shape);
  for (let most = Math.min(MOST_FITTED, 1 + chain.earlier.length + chain.later.length); ; most -= Math.ceil(most / 8)) {
    const drawing = laidOut(partOfChain(plan, chain, most), shape);
    if (drawing.parts.length === 1 && fitOf(drawing, shape) < SMALLEST_UNWOUND) {
      drawing.parts = [wound(drawing.parts[0], shape, sizeOf(frameSize(), shape))];
    }
    if (most <= 1 || fitOf(drawing, shape) >= SMALLEST_FIT) return drawing;
  }
}

const sizeOf = ({ width, height }, shape) => (shape === DOWNWARDS ? { width: height, height: width } : { width, height });

function fitOf({ parts }, shape) {
  const sizes = parts.map((part) => sizeOf(part, shape));
  const width = sizes.reduce((sum, size) => sum + size.width + PART_GAP, -PART_GAP);
  const height = Math.max(...sizes.map((size) => size.height));
  return Math.min(frameSize().width / width, frameSize().height / height);
}

function frameSize() {
  const { offsetWidth, offsetHeight } = byId("viewport");
  return { width: offsetWidth - FRAME_MARGIN, height: offsetHeight - FRAME_MARGIN };
}

function drawPart(plan, part, nodes, view, shape) {
  const lines = part.routes.map(({ edge, slots }) =>
    svg("g", { class: `edge ${edge.kind} from-${nodes.get(edge.from).state}` }, drawEdge(edge, slots, shape)),
  );
  const { width, height } = sizeOf({ width: shape.length, height: shape.breadth }, shape);
  const inReadingOrder = part.boxes.toSorted((one, other) => one.column - other.column || one.y - other.y);
  const boxes = inReadingOrder.map(({ id, x, y }) => {
    const corner = sizeOf({ width: x, height: y - shape.breadth / 2 }, shape);
    const style = `left: ${corner.width}px; top: ${corner.height}px; width: ${width}px; height: ${height}px`;
    return drawBox(plan, nodes.get(id), style, view);
  });
  const swapped = shape === DOWNWARDS && "matrix(0 1 1 0 0 0)";
  const picture = svg("svg", { ...sizeOf(part, shape), "aria-hidden": "true" }, svg("g", { transform: swapped }, lines));
  return html("div", { class: "part" }, picture, boxes);
}

function drawEdge(edge, slots, { length }) {
  const heading = (slot) => (slot.isBackwards ? -1 : 1);
  const entry = (slot) => slot.x + (slot.isBackwards ? length : 0);
  const exit = (slot) => entry(slot) + heading(slot) * length;
  const [first, last] = [slots[0], slots.at(-1)];
  const steps = slots.slice(1).map((slot, index) => {
    const from = slots[index];
    const end = entry(slot) - 6 * heading(slot);
    const bend = heading(from) === heading(slot) ? (exit(from) + end) / 2 : exit(from) + heading(from) * TURN * 1.2;
    return `C${bend},${from.y} ${bend},${slot.y} ${end},${slot.y} H${slot === last ? entry(slot) : exit(slot)}`;
  });
  const start = `M${exit(first)},${first.y}`;
  const tip = edge.to === last.id ? `M${entry(last)},${last.y} l${-7 * heading(last)}` : `${start} l${7 * heading(first)}`;
  return [svg("path", { d: start + steps.join("") }), isOrdering(edge) && svg("path", { class: "head", d: `${tip},-4 v8 z` })];
}

function drawBox(plan, node, style, view) {
  const text = html("span", { class: "text", dir: "auto" }, titleOf(node));
  if (node.isFold) return html("button", { class: "box fold", "data-key": node.id, "data-unfold": "", style }, text);
  if (!node.state) return html("span", { class: "box junction", "data-key": node.id, style }, text);
  const home = plan.tasks.get(view.task)?.group ?? view.group;
  const badge = node.claim?.agent ?? (home && node.group !== home && groupName(plan.groups.get(node.group)));
  return html(
    "button",
    { class: `box ${node.state}`, "data-task": node.id, "aria-pressed": `${node.id === view.task}`, title: node.text, style },
    stateIcon(node.state),
    text,
    badge && html("small", {}, badge),
  );
}

function panByDragging(viewport) {
  viewport.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) viewport.scrollBy(-event.movementX, -event.movementY);
  });
}
