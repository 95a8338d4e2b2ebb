// "Only what disagrees", which keeps the reader's place.
const onlyMisses = byId("only-misses");
let lastMove = null;

function filter() {
  const topOf = (element) => element.getBoundingClientRect().top;
  const from = scrollY;
  // What stays put is the open number or, failing that, whatever is nearest the middle of the screen.
  const anchors = [...tables.querySelectorAll("h3, h4, tbody tr")].filter(isShown).map((each) => [each, topOf(each)]);
  anchors.sort(([, a], [, b]) => Math.abs(a - innerHeight / 2) - Math.abs(b - innerHeight / 2));
  if (selected) anchors.unshift([selected, topOf(selected)]);
  const ceiling = barsEnd();

  tables.classList.toggle("filtered", onlyMisses.checked);
  markWideTables();
  mendTabStops();

  const [anchor, top] = anchors.find(([each]) => isShown(each));
  const isOffScreen = top < ceiling || top > innerHeight;
  if (lastMove?.to === from && lastMove.selected === selected) scrollTo(0, lastMove.from);
  else scrollBy(0, topOf(anchor) - (isOffScreen ? innerHeight / 2 : top));
  if (selected && !isShown(selected)) closePanel();
  lastMove = { from, to: scrollY, selected };
}

onlyMisses.onchange = filter;
document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  if (key === "f" && target.matches("button.pair") && !ctrlKey && !metaKey) onlyMisses.click();
});
byId("jump").lastElementChild.addEventListener("click", () => (byId("jump").open = false));
