// Moving about within a table, and the panel that gives one number's details.
const byId = (id) => document.getElementById(id);
const panel = byId("detail");
const tables = byId("tables");
const isShown = (element) => element.offsetParent !== null;
const barsEnd = () => tables.querySelector(".switch").getBoundingClientRect().bottom;
let selected = null;

function isOnScreen(element) {
  const box = element.getBoundingClientRect();
  return isShown(element) && box.bottom > barsEnd() && box.top < innerHeight;
}

// A table is one tab stop, and the arrows move within it.
function makeTabStop(pair) {
  pair.closest("table").querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
  pair.tabIndex = 0;
}

function mendTabStops() {
  for (const table of tables.querySelectorAll("table.compared")) {
    const shown = [...table.querySelectorAll("button")].filter(isShown);
    if (shown.length && !shown.some((pair) => pair.tabIndex === 0)) makeTabStop(shown[0]);
  }
}

function neighbour(pair, key) {
  const rows = [...pair.closest("tbody").rows].filter(isShown);
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[key];
  const row = rows[rows.indexOf(pair.closest("tr")) + down];
  return row?.cells[pair.parentElement.cellIndex + right]?.querySelector("button");
}

function keepInView(pair) {
  const box = pair.getBoundingClientRect();
  const floor = (panel.hidden ? innerHeight : panel.getBoundingClientRect().top) - 8;
  const ceiling = barsEnd() + pair.closest("table").tHead.offsetHeight;
  if (box.bottom > floor) scrollBy(0, box.bottom - floor);
  else if (box.top < ceiling) scrollBy(0, box.top - ceiling);
}

function openPanel(pair) {
  const row = pair.closest("tr");
  selected?.classList.remove("selected");
  selected = pair;
  pair.classList.add("selected");
  const where = `${row.dataset.where}: ${pair.dataset.measure}`;
  byId("where").textContent = where.replace("λ_A", "assumed λ").replace("C_∞", "C∞");
  byId("facts").textContent = pair.dataset.facts;
  byId("cause").textContent = pair.dataset.cause;
  byId("command").textContent = row.dataset.command;
  byId("rerun").hidden = byId("copy").hidden = !row.dataset.command;
  byId("copy").textContent = "Copy";
  byId("rests-on").hidden = !pair.dataset.choices;
  for (const link of byId("rests-on").children) {
    link.hidden = !pair.dataset.choices.split(" ").includes(link.dataset.choice);
  }
  // Next in the page, its buttons are next for the Tab key.
  pair.closest(".scroll").after(panel);
  panel.hidden = false;
  makeTabStop(pair);
}

function closePanel() {
  if (panel.contains(document.activeElement)) selected.focus({ preventScroll: true });
  selected?.classList.remove("selected");
  selected = null;
  panel.hidden = true;
}

async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  const copied = await navigator.clipboard?.writeText(byId("command").textContent).then(() => true, () => false);
  byId("copy").textContent = copied ? "Copied" : "Selected: copy it";
}

document.addEventListener("click", ({ target }) => {
  const pair = target.closest("button.pair");
  if (!pair) return;
  openPanel(pair);
  keepInView(pair);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closePanel();
  if (!event.target.matches("button.pair") || !event.key.startsWith("Arrow") || event.altKey) return;
  event.preventDefault();
  const next = neighbour(event.target, event.key);
  if (!next) return;
  makeTabStop(next);
  next.focus();
  if (selected) openPanel(next);
  keepInView(next);
});

// The panel is about a number that can be seen, so it closes when that has scrolled away.
addEventListener("scroll", () => selected && !isOnScreen(selected) && closePanel());

byId("close").onclick = closePanel;
byId("copy").onclick = copyCommand;
mendTabStops();
