"use strict";
// Sorting, searching and pagination of the report's tables. Values are inserted only as text.

const MIN_SEARCHABLE_ROW_COUNT = 10;
const collator = new Intl.Collator("en", { numeric: true });
const formatCount = (count) => count.toLocaleString("en");

function parseNumber(text) {
  return Number(text.replaceAll(",", "").replace("inf", "Infinity"));
}

// `sign` is 1 for ascending order and -1 for descending. Empty values sort last in both.
function createComparator(columnIndex, isNumeric, sign) {
  return (leftRow, rightRow) => {
    const [a, b] = [leftRow.values[columnIndex], rightRow.values[columnIndex]];
    if (a === "" || b === "") return (a === "") - (b === "");
    return sign * (isNumeric ? parseNumber(a) - parseNumber(b) || 0 : collator.compare(a, b));
  };
}

class Table {
  constructor(section) {
    this.findElement = (selector) => section.querySelector(selector);
    this.data = JSON.parse(this.findElement("script").textContent);
    this.headers = [...section.querySelectorAll("th")];
    this.rows = this.data.rows.map((values, index) => ({
      values,
      searchText: ["", ...values, this.data.keywords?.[index] ?? "", ""].join("\n").toLowerCase(),
    }));
    this.headers.forEach((header, columnIndex) => this.addSortButton(header, columnIndex));
    this.findElement("input").addEventListener("input", () => this.filterRows());
    this.findElement(".previous").addEventListener("click", () => this.changePage(-1));
    this.findElement(".next").addEventListener("click", () => this.changePage(1));
    const isSearchable = this.rows.length >= MIN_SEARCHABLE_ROW_COUNT || this.data.keywords;
    const isPaginated = this.rows.length > this.data.pageSize;
    this.findElement(".controls").hidden = !isSearchable;
    this.findElement(".previous").hidden = this.findElement(".next").hidden = !isPaginated;
    this.filterRows();
  }

  addSortButton(header, columnIndex) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const element of this.headers) element.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      this.rows.sort(createComparator(columnIndex, header.classList.contains("number"), sign));
      this.filterRows();
    });
  }

  // A query in double quotes matches an entire value, so "g1" does not match g10.
  filterRows() {
    const query = this.findElement("input").value.trim().toLowerCase();
    const exactQuery = query.replace(/^"(.+)"$/, "\n$1\n");
    this.matches = this.rows.filter(
      ({ searchText }) => searchText.includes(query) || searchText.includes(exactQuery),
    );
    this.renderPage(0);
  }

  changePage(step) {
    const start = this.start + step * this.data.pageSize;
    if (start >= 0 && start < this.matches.length) this.renderPage(start);
  }

  renderPage(start) {
    this.start = start;
    const end = Math.min(start + this.data.pageSize, this.matches.length);
    const rows = this.matches.slice(start, end).map(({ values }) => this.createRow(values));
    this.findElement("tbody").replaceChildren(...rows);
    // The `disabled` attribute would make a button lose keyboard focus.
    this.findElement(".previous").setAttribute("aria-disabled", start === 0);
    this.findElement(".next").setAttribute("aria-disabled", end === this.matches.length);
    this.findElement("[role=status]").textContent = this.formatStatus(start, end);
  }

  formatStatus(start, end) {
    const [matchCount, rowCount] = [this.matches.length, this.rows.length];
    if (matchCount === rowCount && rowCount <= this.data.pageSize) return "";
    if (matchCount === 0) return `Nothing matches in ${formatCount(rowCount)} rows.`;
    const range = `${formatCount(start + 1)} to ${formatCount(end)}`;
    const suffix = matchCount < rowCount ? ` that match, out of ${formatCount(rowCount)}` : "";
    return `Rows ${range} of ${formatCount(matchCount)}${suffix}.`;
  }

  createRow(values) {
    const row = document.createElement("tr");
    values.forEach((text, columnIndex) => {
      const cell = row.insertCell();
      const isLinked = columnIndex === 0 && this.data.linkedValues.includes(text);
      cell.className = this.headers[columnIndex].className;
      cell.append(isLinked ? this.createLink(text) : text);
    });
    return row;
  }

  createLink(text) {
    const href = `#${this.data.sectionId}-${text}`;
    return Object.assign(document.createElement("a"), { href, textContent: text });
  }
}

for (const section of document.querySelectorAll(".table")) new Table(section);
