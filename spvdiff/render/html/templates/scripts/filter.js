// The header's filter. A page that has one narrows itself on the form's `filter` event.
const filter = byId("filter");
const filterFields = all("#filter :is(input, select)");

const filterValues = () => filterFields.map((field) => field.value);
const isFiltered = () => filterValues().some((value) => value.trim());

function setFilter(values) {
  if (filterFields.every((field, n) => field.value === (values[n] ?? ""))) return;
  filterFields.forEach((field, n) => (field.value = values[n] ?? ""));
  filter.dispatchEvent(new Event("filter"));
}

if (filter) {
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.addEventListener("input", () => {
    filter.dispatchEvent(new Event("filter"));
    markPlace(null);
    scrollToTop();
  });
  onKey("/", (event) => {
    event.preventDefault();
    filterFields[0].focus();
  });
}
