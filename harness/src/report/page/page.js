const matrix = document.getElementById("matrix");
const search = document.getElementById("search");
const verdict = document.getElementById("verdict");
const cases = [...matrix.tBodies];

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const entry of cases) {
    const chosen = ["", entry.dataset.verdict, entry.dataset.tone].includes(verdict.value);
    entry.hidden = !(chosen && words.every(word => entry.dataset.words.toLowerCase().includes(word)));
  }
  document.getElementById("shown").value = `${cases.filter(entry => !entry.hidden).length} of ${cases.length}`;
}

function sortBy(heading) {
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : heading.classList.contains("number");
  for (const other of matrix.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (a, b) => "value" in a.dataset ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
  const cell = entry => entry.rows[0].cells[heading.cellIndex];
  cases.sort((a, b) => (descending ? -1 : 1) * compare(cell(a), cell(b)));
  matrix.append(...cases);
}

function expand(entry, open) {
  entry.rows[1].hidden = !open;
  entry.querySelector("button").setAttribute("aria-expanded", open);
}

function reveal(anchor) {
  const entry = cases.find(entry => "#" + entry.id === anchor);
  if (!entry) return;
  entry.hidden = false;
  expand(entry, true);
  entry.scrollIntoView();
}

for (const heading of matrix.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
for (const entry of cases) entry.rows[0].addEventListener("click", () => expand(entry, entry.rows[1].hidden));
for (const slider of document.querySelectorAll(".slider")) {
  slider.addEventListener("input", event => slider.style.setProperty("--divide", event.target.value + "%"));
}
search.addEventListener("input", filter);
verdict.addEventListener("input", filter);
addEventListener("hashchange", () => reveal(location.hash));
filter();
if (cases[0]?.dataset.tone === "bad") expand(cases[0], true);
reveal(location.hash);
