// What comes before and after one task, in any iteration, and what is at the root of its wait.

const MOST_PINNED = 2;

function chainOf(plan, task, withDone) {
  const { links, node } = plan;
  const isOpen = (id) => withDone || node(id).state !== "done";
  const back = (id) => links.before(id).filter((other) => id === task.id || isOpen(other));
  const before = reach([task.id], (id) => (id === task.id || isOpen(id) ? back(id) : []));
  const waiting = task.state === "done" ? [] : [...before].filter((id) => node(id).state !== "done");
  // A failed parent or a claimed rival holds a task up, but what it waits for in turn does not.
  const holders = new Set(waiting.flatMap((id) => node(id).held_by ?? []));
  const behind = [...new Set([...waiting, ...holders])].filter((id) => id !== task.id).map(node);
  const stuck = behind.filter((each) => each.stuck).sort((one, other) => !one.failure - !other.failure);
  const first = behind.filter((each) => each.state === "claimed" || each.state === "ready");
  const roots = (stuck.length ? stuck : first).slice(0, MOST_PINNED).map((each) => each.id);

  // Those on the way from a root come first.
  const onTheWay = reach(roots, (id) => links.after(id).filter((other) => before.has(other)));
  const nearest = reach([task.id], (id) => back(id).filter((other) => onTheWay.has(other)));
  const earlier = [...new Set([...nearest, ...before, ...holders])].filter((id) => id !== task.id);
  const known = new Set([task.id, ...earlier]);
  const later = [...new Set([...reach([task.id], links.after), ...(task.rivals ?? [])])].filter((id) => !known.has(id));
  return { task, stuck, first, roots, earlier, later };
}

/** About `most` of a chain's boxes. The others are folded into one before the task and one after, with their number. */
function partOfChain(plan, { task, roots, earlier, later }, most) {
  const { links } = plan;
  const ids = new Set([task.id, ...roots]);
  for (let nth = 0; ids.size < most && nth < Math.max(earlier.length, later.length * 2); nth++) {
    if (nth < earlier.length) ids.add(earlier[nth]);
    if (nth % 2 && ids.size < most && (nth - 1) / 2 < later.length) ids.add(later[(nth - 1) / 2]);
  }
  const [above, below] = [earlier, later].map((side) => new Set(side.filter((id) => !ids.has(id))));
  // A fold takes as much room as one box.
  for (const side of [above, below].filter((each) => each.size === 1)) {
    ids.add(...side);
    side.clear();
  }
  const [nodes, edges] = [[...ids].map(plan.node), links.among(ids)];
  const fold = (id, hidden, where) => {
    const count = [...hidden].filter((each) => plan.tasks.has(each)).length;
    if (hidden.size) nodes.push({ id, isFold: true, text: count ? `${counted(count, "more task")} ${where}` : `More ${where}` });
  };
  fold("fold before", above, "before it");
  fold("fold after", below, "after it");
  for (const id of ids) {
    const touches = (side, neighbours) => neighbours(id).some((other) => side.has(other));
    if (roots.includes(id) && touches(above, links.after)) edges.push({ from: id, to: "fold before", kind: "folded" });
    else if (touches(above, links.before)) edges.push({ from: "fold before", to: id, kind: "folded" });
    const leadsOn = id === task.id ? links.beside : links.after;
    if (!earlier.includes(id) && touches(below, leadsOn)) edges.push({ from: id, to: "fold after", kind: "folded" });
  }
  return { nodes, edges, isFolded: above.size + below.size > 0 };
}
