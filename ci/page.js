// Uses the report as a reader would, and leaves the outcome in the page's title for page.sh.
addEventListener("load", async () => {
  const failures = [];
  const check = (what, holds) => holds || failures.push(what);
  const table = document.getElementById("matrix");
  const visible = () => [...table.tBodies].filter(entry => entry.offsetHeight > 0);
  const enter = (control, value) => {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const total = visible().length;
  check("several cases", total > 1);
  check("no script but the page's and this one", document.scripts.length === 2);

  for (const descending of [true, false]) {
    table.tHead.rows[0].cells[3].click();
    const peaks = visible().map(entry => Number(entry.rows[0].cells[3].dataset.value));
    check("sorting", peaks.every((peak, at) => at === 0 || (descending ? peak <= peaks[at - 1] : peak >= peaks[at - 1])));
  }

  enter(document.getElementById("search"), "no case has this name");
  check("filtering by text", visible().length === 0);
  enter(document.getElementById("search"), "");
  enter(document.getElementById("verdict"), "wrong-frame");
  check("filtering by verdict", visible().length > 0 && visible().length < total);

  const entry = visible()[0];
  if (entry.rows[1].hidden) entry.querySelector("button").click();
  check("opening a case", entry.rows[1].offsetHeight > 0);
  check("a chart", entry.querySelector("svg .line").getBBox().width > 0);
  const top = entry.querySelector(".slider img + img");
  const before = getComputedStyle(top).clipPath;
  enter(entry.querySelector(".slider input"), 10);
  check("the slider", getComputedStyle(top).clipPath !== before);
  for (const picture of entry.querySelectorAll("img")) {
    picture.loading = "eager";
    if (!picture.complete) await new Promise(done => picture.onload = picture.onerror = done);
    check("pictures", picture.naturalWidth > 0);
  }
  document.title = "page: " + (failures.length ? "failed: " + failures.join(", ") : "ok");
});
