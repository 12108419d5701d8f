// The address holds what the reader is looking at, so it can be reloaded, passed on and gone back to.

const IN_THE_ADDRESS = ["plan", "group", "search", "task", "agents"];

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(IN_THE_ADDRESS.map((key) => [key, given.get(key) ?? ""]));
}

/** It always names the plan, since the board may start with another one next time. */
function viewInAddress(homePlan) {
  const view = readAddress();
  view.plan ||= homePlan;
  if (homePlan) history.replaceState(null, "", addressOf(view));
  return view;
}

const addressOf = (view) => `#${new URLSearchParams(IN_THE_ADDRESS.filter((key) => view[key]).map((key) => [key, view[key]]))}`;

function writeAddress(view) {
  const before = readAddress();
  const changed = IN_THE_ADDRESS.filter((key) => view[key] !== before[key]);
  if (!changed.length) return;
  // Back undoes a whole search, not its last letter.
  const isTyping = changed.length === 1 && (changed[0] === "agents" || (changed[0] === "search" && before.search && view.search));
  history[isTyping ? "replaceState" : "pushState"](null, "", addressOf(view));
}
