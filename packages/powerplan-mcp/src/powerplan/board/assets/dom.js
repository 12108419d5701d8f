// Building elements, and bringing the page up to date with them.
// The scripts are joined into one module, in the order that page.py gives.

const byId = (id) => document.getElementById(id);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** Strings become text nodes: nothing from the plan is ever parsed as markup. */
const nodesOf = (children) =>
  children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));

function setAttribute(node, name, value) {
  // The content security policy refuses a style attribute.
  if (name === "style") node.style.cssText = value;
  else node.setAttribute(name, value);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== null && value !== false) setAttribute(node, name, value);
  }
  for (const child of nodesOf(children)) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Nodes that are there already stay, and with them the reader's scroll positions, focus and selected text.
 * An element with another `data-key` is a new one, and so starts at its top.
 */
function show(id, ...children) {
  patchChildren(byId(id), nodesOf(children));
  return byId(id);
}

const drawnFrom = new Map();

/** For a part that is slow to draw, and follows from these values alone. */
function whenChanged(name, values, draw) {
  if (values.some((value, nth) => value !== drawnFrom.get(name)?.[nth])) draw();
  drawnFrom.set(name, values);
}

function identityOf(node) {
  if (node instanceof Text) return "";
  const { key, task, group } = node.dataset;
  return `${node.tagName} ${key ?? task ?? group ?? node.classList[0] ?? ""}`;
}

function patchChildren(parent, fresh) {
  const present = groupBy(parent.childNodes, identityOf);
  const wanted = fresh.map((node) => patched(present.get(identityOf(node))?.shift(), node));
  for (const unused of present.values()) for (const node of unused) node.remove();
  let next = null;
  let inUse;
  for (const node of wanted.reverse()) {
    if (node.parentNode !== parent) parent.insertBefore(node, next);
    else if (node.nextSibling !== next) {
      // Moving a node takes its focus and selection away, so the others move around it.
      inUse ??= wanted.find((each) => each.contains(document.activeElement) || each.contains(getSelection().anchorNode));
      if (node !== inUse) parent.insertBefore(node, next);
    }
    next = node;
  }
}

function patched(node, fresh) {
  if (!node) return fresh;
  if (node instanceof Text) {
    patchText(node, fresh.data);
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "tabindex") node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) setAttribute(node, name, value);
  patchChildren(node, [...fresh.childNodes]);
  return node;
}

/** Only the part that differs is replaced, so a selection in the rest holds. */
function patchText(node, text) {
  const old = node.data;
  if (old === text) return;
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (end < most - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}
