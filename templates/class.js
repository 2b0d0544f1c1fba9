// Sorting, filtering and paging. Only `limit` rows are in the DOM, which keeps layout fast.
for (const panel of document.querySelectorAll(".students")) {
  const [search, filter, body, counter, moreButton] = ["input", "select", "tbody", "output", ".more"].map(
    (selector) => panel.querySelector(selector),
  );
  const headings = [...panel.querySelectorAll("thead th")];
  const rows = [...body.rows];
  const pageSize = Number(panel.dataset.pageSize);
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  let limit = pageSize;

  const renderRows = (newLimit) => {
    limit = newLimit;
    const words = search.value.toLowerCase().split(/\s+/);
    const matchingRows = rows.filter((row) => {
      const name = row.cells[0].textContent.toLowerCase();
      return words.every((word) => name.includes(word)) && row.matches(filter.value);
    });
    const visibleRows = matchingRows.slice(0, limit);
    for (const row of visibleRows) row.hidden = false;
    body.replaceChildren();
    for (const row of visibleRows) body.append(row);
    counter.value = counter.dataset.template
      .replace("{visible}", visibleRows.length)
      .replace("{total}", matchingRows.length);
    moreButton.hidden = visibleRows.length === matchingRows.length;
  };

  const sortRows = (heading, column) => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const numeric = "sort" in rows[0].cells[column].dataset;
    const getSortKey = (cell) => (numeric ? Number(cell.dataset.sort) : cell.textContent.trim());
    const keys = new Map(rows.map((row) => [row, getSortKey(row.cells[column])]));
    const compare = numeric ? (a, b) => a - b : collator.compare;
    rows.sort((a, b) => sign * compare(keys.get(a), keys.get(b)));
    renderRows(limit);
  };

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => sortRows(heading, column));
  });
  search.addEventListener("input", () => renderRows(pageSize));
  filter.addEventListener("change", () => renderRows(pageSize));
  moreButton.addEventListener("click", () => renderRows(2 * limit));
  // The browser restores the form controls before this event, after a back navigation.
  addEventListener("pageshow", () => renderRows(limit));
}
