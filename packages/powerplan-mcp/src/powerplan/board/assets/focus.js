// The keyboard's focus: one Tab stop for each list, arrows within it, and finding the place again after a change.

const buttonsIn = (list) => [...list.querySelectorAll("button")];

function setTabStops() {
  for (const list of document.querySelectorAll("[data-list]")) {
    const buttons = buttonsIn(list);
    const stop = buttons.find((each) => each === document.activeElement) ?? list.querySelector("[aria-pressed=true]") ?? buttons[0];
    for (const button of buttons) {
      const index = button === stop ? 0 : -1;
      if (button.tabIndex !== index) button.tabIndex = index;
    }
  }
}

/** The element that a key leads to from a button in a list, if any. */
function neighbourOf(button, key) {
  const list = button.closest("[data-list]");
  if (!list) return null;
  const buttons = buttonsIn(list);
  const nth = buttons.indexOf(button);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (step && list.closest(".columns")) {
    const columns = [...document.querySelectorAll(".cards:has(button)")];
    const beside = columns[columns.indexOf(list) + step];
    return beside && (buttonsIn(beside)[nth] ?? buttonsIn(beside).at(-1));
  }
  if (key === "ArrowUp" && nth === 0 && list.closest("#work")) return byId("search");
  return buttons[{ ArrowUp: nth - 1, ArrowLeft: nth - 1, ArrowDown: nth + 1, ArrowRight: nth + 1, Home: 0, End: buttons.length - 1 }[key]];
}

/** Gives a way to find an element again, or its task's card if that has moved to another column. */
function bookmarkOf(element) {
  const region = element.closest("[id]");
  const { task } = element.dataset;
  const isSame = (each) => task !== undefined && each.dataset.task === task;
  return () => {
    const candidates = [element, ...[region, byId("work")].flatMap((each) => (each ? buttonsIn(each).filter(isSame) : []))];
    return candidates.find((each) => each.isConnected && each !== document.body && each.checkVisibility());
  };
}

function keepingFocus(redraw) {
  const focused = document.activeElement;
  const [find, wasInDock] = [bookmarkOf(focused), byId("dock").contains(focused)];
  redraw();
  if (document.activeElement !== focused) {
    (find() ?? (wasInDock ? byId("details-title") : byId("work")))?.focus({ preventScroll: true });
  }
  setTabStops();
}

/** Scrolls to the selected task's card, clear of the header and the dock, and to its box. */
function revealSelection() {
  const { style } = document.documentElement;
  style.scrollPaddingTop = `${byId("top").offsetHeight + 8}px`;
  style.scrollPaddingBottom = `${document.body.classList.contains("selected") ? byId("dock").offsetHeight + 8 : 0}px`;
  byId("work").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  const viewport = byId("viewport");
  const [box, frame] = [viewport.querySelector("[aria-pressed=true]"), viewport].map((each) => each?.getBoundingClientRect());
  if (box) viewport.scrollBy(box.x + box.width / 2 - frame.x - frame.width / 2, box.y + box.height / 2 - frame.y - frame.height / 2);
}
