// Finding tasks and iterations in the whole plan, the best match first.

const folded = (text) => text.normalize("NFC").toLowerCase();

function searchIndexOf(tasks) {
  return tasks.map((task) => {
    const acts = [task.claim, task.failure, task.question, task.unmerged].filter(Boolean);
    const others = [task.name, task.agent, task.for, task.priority, task.tags, task.files, task.notes];
    for (const act of acts) others.push(act.agent, act.branch, act.worktree, act.text);
    const text = folded(task.text);
    return { task, id: (task.name ?? task.id).toLowerCase(), text, all: `${text} ${folded(others.flat().join(" "))}` };
  });
}

/** Exact matches from anywhere; then those in the chosen iteration; then the others. Rows are tasks and groups. */
function search(plan, query, groupId) {
  const wanted = folded(query).trim();
  const words = wanted.split(/\s+/);
  const hasAll = (text) => words.every((word) => text.includes(word));
  const wholeWords = new RegExp(`(?<![\\p{L}\\d])${wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\d])`, "u");
  const namesOf = (group) => [group.version, group.version?.slice(1), group.title, group.title.split(/:| [—–-] /)[0]];
  const groups = [...plan.groups.values()];
  const named = groups.filter((group) => namesOf(group).some((name) => name && folded(name) === wanted));
  const likely = groups.filter((group) => !named.includes(group) && hasAll(folded(`${groupTitle(group)} ${group.goal ?? ""}`)));
  const namedIds = new Set(named.map((group) => group.id));

  const [sameId, sameText, ...tiers] = [[], [], [], [], [], []];
  for (const { task, id, text, all } of plan.searchIndex()) {
    if (id === wanted) sameId.push(task);
    else if (text === wanted) sameText.push(task);
    else if (namedIds.has(task.group)) tiers[0].push(task);
    else if (hasAll(all)) tiers[!hasAll(text) ? 3 : wholeWords.test(text) ? 1 : 2].push(task);
  }
  const tasks = tiers.flat();
  const isHere = (task) => !groupId || task.group === groupId;
  const here = groupId ? `In ${groupName(plan.groups.get(groupId))}` : "Tasks";
  return [
    { name: "exact", title: "Exact matches", rows: [...sameId, ...named, ...sameText] },
    { name: "here", title: here, rows: tasks.filter(isHere) },
    { name: "elsewhere", title: "Elsewhere in the plan", rows: tasks.filter((task) => !isHere(task)) },
    { name: "groups", title: "Iterations", rows: likely },
  ].filter((part) => part.rows.length);
}

/** For a match that the title does not explain. */
function matchingNote(task, query) {
  const unseen = folded(query).split(/\s+/).find((word) => !folded(task.text).includes(word));
  return unseen && task.notes?.find((line) => folded(line).includes(unseen))?.trim();
}
