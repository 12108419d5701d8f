// Asking the server for the plan, its forecast and the project's other plans, for as long as the page is open.

const POLL_MILLISECONDS = 500;
const PATIENCE_MILLISECONDS = 3000;
const PLANS_MILLISECONDS = 15_000;
const STOPPED = "The board’s server has stopped. Run powerplan board again.";
const SILENT = "The board’s server is not answering. It may be suspended.";

const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

async function ask(path, query = {}) {
  try {
    return await (await fetch(`${path}?${new URLSearchParams(query)}`)).json();
  } catch {
    return { problem: STOPPED };
  }
}

/** `wanted()` gives the plan's key and the revision that the page has. */
async function followPlan(wanted, receive) {
  for (;;) {
    const query = wanted();
    if (!document.hidden) {
      // The request is left open, since the answer to a very large plan is merely slow.
      const impatience = setTimeout(() => receive({ problem: SILENT }), PATIENCE_MILLISECONDS);
      const news = await ask("news", query);
      clearTimeout(impatience);
      if (query.plan !== wanted().plan) continue;
      receive(news);
    }
    await pause(POLL_MILLISECONDS);
  }
}

async function followForecast(wanted, receive) {
  let [last, restUntil] = [{}, 0];
  for (;;) {
    const query = wanted();
    const isChosen = query.plan !== last.plan || query.agents !== last.agents;
    const isOld = (query.known !== last.known || query.minute !== last.minute) && performance.now() > restUntil;
    if (!document.hidden && query.known && (isChosen || isOld)) {
      const began = performance.now();
      const forecast = await ask("forecast", query);
      // A busy plan's forecasts get a third of the server's time at most.
      [last, restUntil] = [query, performance.now() + 2 * (performance.now() - began)];
      if (query.plan === wanted().plan && forecast.problem !== STOPPED) receive(forecast);
    }
    await pause(POLL_MILLISECONDS / 4);
  }
}

async function followPlans(receive) {
  for (;;) {
    const { plans } = document.hidden ? {} : await ask("plans");
    if (plans) receive(plans);
    await pause(plans ? PLANS_MILLISECONDS : POLL_MILLISECONDS * 4);
  }
}
