// Makes the page's controls work, and draws each figure when it is about to be seen.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filterBox = document.getElementById("filter");
const wanted = () => filterBox.value.trim().toLowerCase();

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  const button = document.getElementById("theme");
  system.onchange = () => classList.toggle("dark", system.matches);
  system.onchange();
  button.onclick = () => classList.toggle("dark");
  button.hidden = false;
}

/** The filter narrows a figure's rows unless it has already matched what the figure belongs to. */
function redraw(figure) {
  const owners = [figure.closest(".finding"), figure.closest(".report").firstElementChild];
  draw(figure, owners.some((owner) => owner && holds(owner)) ? "" : wanted());
}

function setUpFigures() {
  const onSight = (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      if (!target.className) redraw(target);
    }
  };
  const observer = new IntersectionObserver(onSight, { rootMargin: "800px" });
  const shown = () => all("figure:not([class], details:not([open]) *)");
  shown().slice(0, 12).forEach(redraw);
  all("figure:not([class])").forEach((figure) => observer.observe(figure));
  addEventListener("beforeprint", () => shown().forEach(redraw));
}

const texts = new Map();
function holds(element) {
  if (!texts.has(element)) {
    const parts = element.matches("summary") ? [element] : all("summary, dl", element);
    texts.set(element, parts.map((part) => part.textContent).join(" ").toLowerCase());
  }
  return texts.get(element).includes(wanted());
}

/** Shows the first matches only, since laying out thousands would stall the typing. */
function applyFilter() {
  const filtering = wanted() !== "";
  const mostShown = 200;
  const reports = all(".report");
  let matches = 0;
  const admit = () => !filtering || ++matches <= mostShown;
  for (const report of reports) {
    const named = holds(report.firstElementChild);
    const findings = all(".finding", report);
    for (const finding of findings) finding.hidden = !((named || holds(finding)) && admit());
    const shown = findings.length > 0 ? findings.some((finding) => !finding.hidden) : named && admit();
    report.hidden = reports.length > 1 && !shown;
  }
  for (const batch of all(".batch")) batch.open = filtering && !!batch.querySelector(":is(.finding, .report):not([hidden])");
  document.body.classList.toggle("filtering", filtering);
  all("figure.grid, figure.intervals").forEach(redraw);
  const count = `${matches} ${matches === 1 ? "match" : "matches"}${matches > mostShown ? `, ${mostShown} shown` : ""}`;
  document.getElementById("matches").textContent = filtering && matches > 0 ? count : "";
}

setUpTheme();
setUpFigures();
filterBox.oninput = applyFilter;
filterBox.hidden = false;
document.title += ` ${all("main > .report:only-of-type > summary > b").map((name) => name.textContent).join(" ")}`;
