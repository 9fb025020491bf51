// Keeping the filter, the view, what is open and the place, for a reload and for Back.
//
// An entry of the history holds them as they were before a link was followed, a search was begun
// or a graph was enlarged. The session's storage holds them as they were when the page was left,
// which is too late for an entry.
const LANDMARKS = ".chunk > :not(label), summary, main :is(tr, .lead, .group > p, div.file)";
const SWITCHES = "#as-instructions, .enlarge input";
const FOCUSABLE = "a[href], summary, .enlarge input, .canvas";
const lastSeen = stored("sessionStorage");

const indexesWhere = (selector, test) => all(selector).flatMap((element, n) => (test(element) ? [n] : []));

function snapshot() {
  const landmark = scrollY ? atTheTop(LANDMARKS) : null;
  return {
    address: location.hash,
    filter: filterValues,
    open: indexesWhere("details", (details) => details.open),
    checked: indexesWhere(SWITCHES, (box) => box.checked),
    here: markedPlace()?.id,
    edit: editAtHand(),
    focus: all(FOCUSABLE).indexOf(document.activeElement),
    centres: [...centres],
    landmark: all(LANDMARKS).indexOf(landmark),
    top: landmark ? landmark.getBoundingClientRect().top : -scrollY,
  };
}

// Back within the page closes nothing, and leaves the graphs as they were last scrolled.
function restore(seen, { isNewlyLoaded }) {
  const landmark = all(LANDMARKS)[seen.landmark] ?? document.body;
  setFilter(seen.filter);
  const open = new Set(seen.open);
  all("details").forEach((details, n) => (details.open = open.has(n) || (details.open && !isNewlyLoaded)));
  all(SWITCHES).forEach((box, n) => (box.checked = seen.checked.includes(n)));
  if (isNewlyLoaded) {
    seen.centres.forEach(([graph, centre]) => centres.set(graph, centre));
    all(".canvas").filter((canvas) => centres.has(canvas.dataset.graph)).forEach(centreGraph);
  }
  nameUnfoldButton();
  markPlace(byId(seen.here));
  showEditAtHand(seen.edit);
  const focused = all(FOCUSABLE)[seen.focus] ?? markedPlace();
  if (focused) moveFocus(focused);
  else document.activeElement.blur();
  hold(landmark, seen.top);
}

const setAddress = (address, seen) => history.replaceState({ key: PAGE_KEY, seen }, "", address);
const saveEntry = () => setAddress(location.href, snapshot());
const withoutPlace = () => location.href.split("#")[0];

function newEntry(address) {
  saveEntry();
  history.pushState({ key: PAGE_KEY }, "", address);
}

// Goes to an element as a link would, so that Back returns.
function visit(element) {
  newEntry(`#${element.id || placeOf(element).id}`);
  goTo(element);
  moveFocus(placeOf(element));
}

function arrive(isNewlyLoaded) {
  if (history.state && history.state.key !== PAGE_KEY) {
    setAddress(withoutPlace()); // another page was here, and its places mean nothing
    return scrollToTop();
  }
  const left = isNewlyLoaded && history.state && lastSeen.read();
  const seen = left?.address === location.hash ? left : history.state?.seen;
  const addressed = byId(location.hash.slice(1));
  if (seen) restore(seen, { isNewlyLoaded });
  else if (addressed) {
    goTo(addressed);
    moveFocus(placeOf(addressed));
  } else if (!isNewlyLoaded) scrollToTop();
  if (!history.state) setAddress(location.href);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const element = link && byId(link.getAttribute("href").slice(1));
  if (element && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    visit(inThisView(element));
    if (link.dataset.edit) followEdit(link.dataset.edit);
  }
});

history.scrollRestoration = "manual";
addEventListener("popstate", () => arrive(false));
addEventListener("load", () => {
  arrive(true);
  addEventListener("pagehide", () => lastSeen.write(snapshot()));
});
