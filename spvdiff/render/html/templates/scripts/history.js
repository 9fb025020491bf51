// Keeping the filter, the view, what is open and the place, for a reload and for Back.
//
// An entry of the history holds them as they were when a link in the page was followed. The
// session's storage holds them as they were when the page was left, which is too late for an entry.
const LANDMARKS = ".chunk > *, summary, main :is(tr, .lead, .group > p, div.file)";
const SWITCHES = "#as-instructions, .enlarge input";
const lastSeen = stored("sessionStorage");

const indexesWhere = (selector, test) => all(selector).flatMap((element, n) => (test(element) ? [n] : []));

function snapshot() {
  const landmark = scrollY ? atTheTop(LANDMARKS) : null;
  return {
    address: location.hash,
    filter: filterValues(),
    open: indexesWhere("details", (details) => details.open),
    checked: indexesWhere(SWITCHES, (box) => box.checked),
    here: document.querySelector(".here")?.id,
    landmark: all(LANDMARKS).indexOf(landmark),
    top: landmark ? landmark.getBoundingClientRect().top : -scrollY,
  };
}

// Back within the page closes nothing, and keeps a newer filter unless that hides the place.
function restore(seen, { isNewlyLoaded }) {
  const landmark = all(LANDMARKS)[seen.landmark] ?? document.body;
  if (!isFiltered() || landmark.closest("[hidden]")) setFilter(seen.filter);
  const open = new Set(seen.open);
  all("details").forEach((details, n) => (details.open = open.has(n) || (details.open && !isNewlyLoaded)));
  all(SWITCHES).forEach((box, n) => (box.checked = seen.checked.includes(n)));
  markPlace(byId(seen.here));
  hold(landmark, seen.top);
}

const setAddress = (address, seen) => history.replaceState({ key: PAGE_KEY, seen }, "", address);

// Goes to an element as a link would, so that Back returns.
function visit(element) {
  setAddress(location.href, snapshot());
  history.pushState({ key: PAGE_KEY }, "", `#${element.id || element.closest(ROWS).id}`);
  goTo(element);
}

function arrive(isNewlyLoaded) {
  if (history.state && history.state.key !== PAGE_KEY) {
    setAddress(location.href.split("#")[0]); // another page was here, and its places mean nothing
    return scrollToTop();
  }
  const left = isNewlyLoaded && history.state && lastSeen.read();
  const seen = left?.address === location.hash ? left : history.state?.seen;
  const addressed = byId(location.hash.slice(1));
  if (seen) restore(seen, { isNewlyLoaded });
  else if (addressed) goTo(addressed);
  else if (!isNewlyLoaded) scrollToTop();
  if (!history.state) setAddress(location.href);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const element = link && byId(link.getAttribute("href").slice(1));
  if (element && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    visit(element);
  }
});

history.scrollRestoration = "manual";
addEventListener("popstate", () => arrive(false));
addEventListener("load", () => {
  arrive(true);
  addEventListener("pagehide", () => lastSeen.write(snapshot()));
});
