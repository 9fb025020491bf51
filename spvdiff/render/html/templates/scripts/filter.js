// The header's filter. A page that has one narrows itself on the form's `filter` event.
const filter = byId("filter");
const filterFields = all("#filter :is(input, select)");
let filterValues = filterFields.map(() => ""); // those that the page is narrowed by

const isFiltered = () => filterValues.some((value) => value.trim());

function applyFilter() {
  filterValues = filterFields.map((field) => field.value);
  closeWhatWasFound();
  filter.dispatchEvent(new Event("filter"));
}

function setFilter(values) {
  if (filterFields.every((field, n) => field.value === (values[n] ?? ""))) return;
  filterFields.forEach((field, n) => (field.value = values[n] ?? ""));
  applyFilter();
}

// A search opens what hides its matches, and the next search closes that again.
let openedBySearch = [];
function openForSearch(details) {
  if (!details.open) openedBySearch.push(details);
  details.open = true;
}

function closeWhatWasFound() {
  openedBySearch.forEach((details) => (details.open = false));
  openedBySearch = [];
}

// All that is typed during one stay in the form is one entry of the history, which Back undoes.
let isSearching = false;
function beginSearch() {
  if (!isSearching) newEntry(withoutPlace());
  isSearching = true;
}

if (filter) {
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.addEventListener("input", () => {
    beginSearch();
    applyFilter();
    markPlace(null);
    scrollToTop();
    saveEntry();
  });
  filter.addEventListener("focusout", () => (isSearching = false));
  addEventListener("popstate", () => (isSearching = false));
  onKey("/", (event) => {
    event.preventDefault();
    filterFields[0].focus();
    filterFields[0].select();
  });
}
