// What waits for a person: held work, questions, their own tasks, and work to merge.

function renderAttention(plan, plans, view) {
  const questions = plan.having("question").filter((task) => !task.held).sort((one, other) => (other.blocks ?? 0) - (one.blocks ?? 0));
  const inOtherPlans = plans.filter(({ path }) => path !== view.plan).flatMap(({ path, questions }) => questions.map((each) => ({ ...each, path })));
  const isHeldUp = (task) => plan.links.before(task.id).some((id) => plan.node(id).state !== "done");
  const forPeople = plan.having("for_person").toSorted((one, other) => isHeldUp(one) - isHeldUp(other));
  const drawQuestion = (task) => [
    taskLink(
      task,
      html("span", { class: "asked", dir: "auto" }, latestOf(task, plan, view.work.get(task.id))),
      task.blocks > 0 && remark(`Holds up ${counted(task.blocks, "other task")}`),
    ),
    drawCommands({ commands: task.commands?.slice(0, task.held ? 2 : 1) }),
  ];
  const lists = [
    ["held", "Held for you", plan.having("held"), drawQuestion],
    ["questions", "Questions", [...questions, ...inOtherPlans], (row) => (row.path ? drawOtherQuestion(row) : drawQuestion(row))],
    ["people", "For a person", forPeople, (task) => taskLink(task, remark(isHeldUp(task) ? task.reason : "Can be done now"))],
    ["unmerged", "Finished, not merged", plan.having("unmerged"), (task) => taskLink(task, remark(finisherOf(task, plan)))],
  ].filter(([, , tasks]) => tasks.length);
  const sections = lists.map(([name, title, tasks, draw]) =>
    html(
      "div",
      { class: `${name} tray` },
      html("h2", {}, title, html("span", { class: "count" }, number(tasks.length))),
      html("div", { class: "rows", "data-list": name }, someOf(name, tasks, view, draw)),
    ),
  );
  show("attention", sections).hidden = !sections.length;
}

function drawOtherQuestion({ path, task, title, agent, text }) {
  const asked = html("span", { class: "asked", dir: "auto" }, askedBy({ agent, text }));
  return fill(taskLink({ id: task, text: title, state: "waiting" }, asked, remark(`In ${path}`)), { "data-plan": path }, []);
}

function finisherOf({ unmerged }, plan) {
  const { agent, worktree, branch, since } = unmerged;
  const words = [agent && `by ${agent}`, worktree && `in ${worktree}`, branch && `on ${branch}`].filter(Boolean);
  return [capitalised(words.join(" ") || "here"), since && [", ", timeFrom(since, plan), " ago"]];
}
