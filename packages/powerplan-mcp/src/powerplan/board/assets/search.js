// Finding tasks and iterations in the whole plan, the best match first.

const WORD_LETTER = /[\p{L}\d]/u;

const folded = (text) => text.normalize("NFC").toLowerCase();

function searchIndexOf({ tasks, groups }) {
  const ofTask = (task) => {
    const others = [task.name, task.agent, task.for, task.priority, task.tags, task.files, task.notes];
    for (const act of [task.claim, task.failure, task.question, task.unmerged]) {
      if (act) others.push(act.agent, act.branch, act.worktree, act.text);
    }
    const text = folded(task.text);
    return { task, id: (task.name ?? task.id).toLowerCase(), text, all: folded(`${text} ${others.join(" ")}`) };
  };
  const ofGroup = (group) => {
    const label = group.title.split(/:| [—–-] /)[0];
    const names = [group.version, group.version?.replace(/^v/, ""), group.title, label].filter(Boolean).map(folded);
    return { group, names, all: folded(`${groupTitle(group)} ${group.goal ?? ""}`) };
  };
  return { tasks: tasks.map(ofTask), groups: groups.map(ofGroup) };
}

function hasAsWholeWords(text, wanted) {
  const isBoundary = (at) => !WORD_LETTER.test(text.charAt(at));
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    if (isBoundary(at - 1) && isBoundary(at + wanted.length)) return true;
  }
  return false;
}

/** Exact matches from anywhere; then those in the chosen iteration; then the others. Rows are tasks and groups. */
function search(plan, query, groupId) {
  const index = plan.searchIndex();
  const wanted = folded(query).trim();
  const words = wanted.split(/\s+/);
  const hasAll = (text) => words.every((word) => text.includes(word));
  const named = index.groups.filter(({ names }) => names.includes(wanted)).map(({ group }) => group);
  const namedIds = new Set(named.map((group) => group.id));
  const likely = index.groups.filter(({ group, all }) => !namedIds.has(group.id) && hasAll(all)).map(({ group }) => group);

  const [sameId, sameText, ...tiers] = [[], [], [], [], [], []];
  for (const { task, id, text, all } of index.tasks) {
    if (id === wanted) sameId.push(task);
    else if (text === wanted) sameText.push(task);
    else if (namedIds.has(task.group)) tiers[0].push(task);
    else if (hasAll(all)) tiers[!hasAll(text) ? 3 : hasAsWholeWords(text, wanted) ? 1 : 2].push(task);
  }
  const tasks = [].concat(...tiers);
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
