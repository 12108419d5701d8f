// Laying a graph out in columns, left to right, so that no edge runs behind a box and few edges cross.
// A narrow frame draws the result with x and y swapped, so a shape gives a box's size along and across the flow.

const SIDEWAYS = { length: 164, breadth: 48, leastGap: 34, mostGap: 90 };
const DOWNWARDS = { length: 42, breadth: 160, leastGap: 20, mostGap: 40 };
const ROW_GAP = 12;
const SWEEPS = 12;

/** An edge that a longer path implies is only clutter. */
function withoutImplied(edges, mayGo) {
  const outOf = groupBy(edges.filter(isOrdering), (edge) => edge.from);
  const dropped = new Set();
  for (const edge of [...outOf.values()].flat().filter(mayGo)) {
    dropped.add(edge);
    const onward = (id) => (outOf.get(id) ?? []).filter((each) => !dropped.has(each)).map((each) => each.to);
    if (!reach([edge.from], onward).has(edge.to)) dropped.delete(edge);
  }
  return edges.filter((edge) => !dropped.has(edge));
}

/** Edges are `{from, to}`. Gives each connected part as `{width, height, boxes, routes}`, largest first. */
function layOut(ids, edges, shape) {
  const ends = groupBy(edges.flatMap((edge) => [[edge.from, edge.to], [edge.to, edge.from]]), ([id]) => id);
  const partOf = new Map();
  for (const id of ids.filter((id) => ends.has(id))) {
    if (partOf.has(id)) continue;
    for (const member of reach([id], (each) => ends.get(each).map(([, other]) => other))) partOf.set(member, id);
  }
  const edgesOf = groupBy(edges, (edge) => partOf.get(edge.from));
  return [...groupBy(ids, (id) => partOf.get(id) ?? id)]
    .sort(([, one], [, other]) => other.length - one.length)
    .map(([part, members]) => layOutPart(members, edgesOf.get(part) ?? [], shape));
}

function layOutPart(ids, edges, shape) {
  const boxes = new Map(ids.map((id) => [id, { id, height: shape.breadth, left: [], right: [] }]));
  assignColumns(boxes, edges);
  const slots = [...boxes.values()];
  const routes = edges.map((edge) => ({ edge, slots: route(boxes.get(edge.from), boxes.get(edge.to), slots) }));
  const columns = [...groupBy(slots, (slot) => slot.column)].sort(([a], [b]) => a - b).map(([, each]) => each);
  untangle(columns);
  straighten(columns);
  const top = slots.reduce((least, slot) => Math.min(least, slot.y - slot.height / 2), Infinity);
  for (const slot of slots) slot.y -= top;
  let x = 0;
  for (const column of columns) {
    for (const slot of column) slot.x = x;
    x += shape.length + gapAfter(column, shape);
  }
  return {
    width: columns.at(-1)[0].x + shape.length,
    height: slots.reduce((most, slot) => Math.max(most, slot.y + slot.height / 2), 0),
    boxes: [...boxes.values()],
    routes,
  };
}

/** Steep edges need room to be told apart. */
function gapAfter(column, shape) {
  const rise = Math.max(0, ...column.flatMap((slot) => slot.right.map((end) => Math.abs(end.y - slot.y))));
  return Math.round(Math.min(shape.mostGap, Math.max(shape.leastGap, rise / 2.5)));
}

/** Each box goes right of all that point to it. In a cycle, one edge has to point back. */
function assignColumns(boxes, edges) {
  const incoming = groupBy(edges, (edge) => edge.to);
  const outgoing = groupBy(edges, (edge) => edge.from);
  const order = new Map();
  const entered = new Set();
  const visit = (id) => {
    if (entered.has(id)) return;
    entered.add(id);
    for (const edge of incoming.get(id) ?? []) visit(edge.from);
    order.set(id, order.size);
  };
  for (const id of boxes.keys()) visit(id);
  const columnsBeside = (id, direction) =>
    [...(incoming.get(id) ?? []).map((edge) => edge.from), ...(outgoing.get(id) ?? []).map((edge) => edge.to)]
      .filter((other) => Math.sign(order.get(other) - order.get(id)) === direction)
      .map((other) => boxes.get(other).column);
  for (const id of order.keys()) boxes.get(id).column = Math.max(-1, ...columnsBeside(id, -1)) + 1;
  // A box with more edges on its right is pulled that way, which shortens them.
  for (const id of [...order.keys()].reverse()) {
    const right = columnsBeside(id, 1);
    if (right.length > columnsBeside(id, -1).length) boxes.get(id).column = Math.min(...right) - 1;
  }
}

/** The slots that an edge passes through. Edges into one box share a lane through the columns between. */
function route(from, to, slots) {
  const [first, last] = from.column < to.column ? [from, to] : [to, from];
  const path = [last];
  for (let column = last.column - 1; column >= first.column; column--) {
    const next = path[0];
    if (column > first.column && !next.lane) slots.push((next.lane = { column, height: 0, left: [], right: [] }));
    const slot = column > first.column ? next.lane : first;
    if (!slot.right.includes(next)) {
      slot.right.push(next);
      next.left.push(slot);
    }
    path.unshift(slot);
  }
  return path;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Sorts each column by where its neighbours are, back and forth, and keeps the order with fewest crossings. */
function untangle(columns) {
  const renumber = (column) => column.forEach((slot, row) => (slot.row = (row + 0.5) / column.length));
  columns.forEach(renumber);
  let best = { crossings: Infinity };
  for (let sweep = 0; sweep < SWEEPS && best.crossings > 0; sweep++) {
    const side = sweep % 2 ? "right" : "left";
    for (const column of sweep % 2 ? [...columns].reverse() : columns) {
      for (const slot of column) slot.wish = slot[side].length ? mean(slot[side].map((each) => each.row)) : slot.row;
      renumber(column.sort((one, other) => one.wish - other.wish));
    }
    const crossings = columns.reduce((sum, column) => sum + countCrossings(column), 0);
    if (crossings < best.crossings) best = { crossings, columns: columns.map((column) => [...column]) };
  }
  columns.splice(0, columns.length, ...best.columns);
}

function countCrossings(column) {
  const above = [];
  let crossings = 0;
  for (const slot of column) {
    for (const end of slot.right) for (const row of above) if (row > end.row) crossings++;
    for (const end of slot.right) above.push(end.row);
  }
  return crossings;
}

/** Moves each slot level with its neighbours, as far as the others in its column allow. */
function straighten(columns) {
  for (const column of columns) settle(column, () => 0);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (const column of sweep % 2 ? [...columns].reverse() : columns) {
      settle(column, (slot) => {
        const side = sweep % 2 ? slot.right : slot.left;
        const beside = side.length ? side : [...slot.left, ...slot.right];
        return beside.length ? mean(beside.map((each) => each.y)) : slot.y;
      });
    }
  }
}

/** Slots that would overlap are pooled into a block, which sits at the mean of their wishes. */
function settle(column, wishOf) {
  const blocks = [];
  let offset = 0;
  for (const slot of column) {
    slot.offset = offset + slot.height / 2;
    offset += slot.height + ROW_GAP;
    const block = { slots: [slot], sum: wishOf(slot) - slot.offset };
    while (blocks.length && blocks.at(-1).sum / blocks.at(-1).slots.length > block.sum / block.slots.length) {
      const above = blocks.pop();
      block.slots.unshift(...above.slots);
      block.sum += above.sum;
    }
    blocks.push(block);
  }
  for (const { slots, sum } of blocks) for (const slot of slots) slot.y = Math.round(sum / slots.length + slot.offset);
}
