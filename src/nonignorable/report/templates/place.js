// Keeping the reader's place: the filter, the scroll position, the open number and the focus. Each
// entry of the browser's history holds one, so that Back, Forward and reloading return to it.
const sections = [...tables.querySelectorAll(".result")];
const [onlyMisses, jump] = [byId("only-misses"), byId("jump")];
// A place names elements by their positions in this list, which is the same at every load.
const elements = [...document.querySelectorAll("a, button, input, select, [id]")];
// The table that the reader last chose or worked in.
let chosen = null;

const topOf = (element) => element.getBoundingClientRect().top;

// The position is kept relative to a landmark, since the window may have another width next time.
function savePlace() {
  const landmarks = [...document.querySelectorAll("h1, h2[id], .result")].filter(isShown);
  const landmark = selected ?? landmarks.findLast((element) => topOf(element) < innerHeight / 2) ?? landmarks[0];
  const [anchor, kept, open, focus, table] = [landmark, tables.querySelector(".kept"), selected, document.activeElement, chosen].map(
    (element) => elements.indexOf(element),
  );
  history.replaceState({ filtered: onlyMisses.checked, top: topOf(landmark), anchor, kept, open, focus, table }, "");
}

function restorePlace(place) {
  closePanel();
  showOnlyMisses(place.filtered, elements[place.kept]);
  if (elements[place.open]) openPanel(elements[place.open]);
  scrollBy(0, topOf(elements[place.anchor]) - place.top);
  if (elements[place.focus]) focusOn(elements[place.focus]);
  else document.activeElement.blur();
  chosen = elements[place.table];
}

function focusOn(element) {
  if (!element.matches("a, button, input, select")) element.tabIndex = -1;
  if (element.matches("button.pair")) makeTabStop(element);
  element.focus({ preventScroll: true });
}

function tableBeingRead() {
  if (chosen && isOnScreen(chosen)) return chosen;
  return sections.find((section) => isShown(section) && section.getBoundingClientRect().bottom > barsEnd() + 40);
}

// `kept` stays on the page, if only as a heading.
function showOnlyMisses(on, kept) {
  for (const section of sections) section.classList.toggle("kept", on && section === kept);
  onlyMisses.checked = on;
  tables.classList.toggle("filtered", on);
  markWideTables();
  mendTabStops();
}

// The open number stays where it is on the screen. Failing that, so does the first row on the screen
// that the filter keeps, or else the heading of the table that is being read.
function filter(on) {
  const table = (chosen = selected?.closest(".result") ?? tableBeingRead());
  const rows = [...(table?.querySelectorAll("tbody tr") ?? [])].filter(isOnScreen);
  const hasHeading = table && topOf(table) >= barsEnd();
  const anchors = [selected, ...(hasHeading ? [] : rows), table].filter(Boolean);
  const tops = anchors.map((anchor) => Math.max(topOf(anchor), anchor === table ? barsEnd() : -Infinity));
  showOnlyMisses(on, table);
  if (selected && !isShown(selected)) closePanel();
  const k = anchors.findIndex(isShown);
  if (k >= 0) scrollBy(0, topOf(anchors[k]) - tops[k]);
  savePlace();
}

function show(target) {
  closePanel();
  if (target.matches(".all-agree")) showOnlyMisses(false);
  target.scrollIntoView();
  chosen = target.closest(".result");
}

function goTo(id, { asNewEntry = true, takeFocus = true } = {}) {
  savePlace();
  history[asNewEntry ? "pushState" : "replaceState"](null, "", `#${id}`);
  show(byId(id));
  if (takeFocus) focusOn(byId(id));
  savePlace();
}

// A place that was saved wins over the address, which may name the table that the reader left.
function arrive() {
  const target = byId(decodeURIComponent(location.hash.slice(1)));
  if (history.state) restorePlace(history.state);
  else if (target) {
    show(target);
    focusOn(target);
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(link.hash.slice(1));
});

document.addEventListener("focusin", ({ target }) => (chosen = target.closest(".result") ?? chosen));

// The two controls stay on the screen, so for the Tab key they stand just before the current table.
document.addEventListener("keydown", (event) => {
  const table = event.key === "Tab" && tableBeingRead();
  if (!table) return;
  const stops = [...tables.querySelectorAll("button.pair[tabindex='0']")].filter(isShown);
  const isBefore = (stop) => sections.indexOf(stop.closest(".result")) < sections.indexOf(table);
  let next;
  if (!event.shiftKey && event.target === jump) next = stops.find((stop) => table.contains(stop)) ?? table;
  if (event.shiftKey && event.target.matches("button.pair, .result")) next = jump;
  if (event.shiftKey && event.target === onlyMisses) next = stops.findLast(isBefore);
  if (!next) return;
  event.preventDefault();
  focusOn(next);
  if (next.matches("button.pair")) keepInView(next);
});

// Keys change a closed list's value one step at a time. The page follows, and the list keeps the focus.
let stepping = false;
let hasStepped = false;
const resetJump = () => ([jump.value, stepping, hasStepped] = ["", false, false]);
jump.onkeydown = ({ key, altKey }) => {
  stepping = !altKey && !["Enter", " ", "F4"].includes(key);
  if (stepping && key.startsWith("Arrow") && !jump.value) jump.value = tableBeingRead()?.id.replace("table-", "") ?? "";
};
jump.onkeyup = () => (stepping = false);
jump.onpointerdown = jump.onblur = resetJump;
jump.onchange = () => {
  if (!jump.value) return;
  goTo(`table-${jump.value}`, { asNewEntry: !hasStepped, takeFocus: !stepping });
  if (stepping) hasStepped = true;
  else resetJump();
};

function saveFromNowOn() {
  let pending;
  for (const kind of ["scroll", "click", "keyup"]) {
    addEventListener(kind, () => {
      clearTimeout(pending);
      pending = setTimeout(savePlace, 80);
    });
  }
}

onlyMisses.onchange = () => filter(onlyMisses.checked);
history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
// Only then do the figures have their sizes.
addEventListener("load", () => {
  markWideTables();
  arrive();
  saveFromNowOn();
});
mendTabStops();
