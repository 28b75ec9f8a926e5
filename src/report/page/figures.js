// Draws what figure_json.cpp writes. Text enters the page only as text nodes and attribute values.

const svgNamespace = document.getElementById("drawing").content.firstChild.namespaceURI;
const rowsAtOnce = 100;

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children.flat(2).filter((child) => child !== false));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(svgNamespace, tag), attributes, children);
const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, String(words));
const line = (name, x1, y1, x2, y2) => svg("line", { class: name, x1, y1, x2, y2 });

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const greatest = (values, least) => values.reduce((a, b) => Math.max(a, b), least);
const short = (value) => (Number.isFinite(value) ? String(Number(value.toPrecision(3))) : "∞");
const mix = (from, to, share) => `color-mix(in srgb, var(--${to}) ${Math.round(100 * share)}%, var(--${from}))`;

function legend(...entries) {
  const entry = ([colour, words]) => html("span", {}, html("i", { style: `background: ${colour}` }), words);
  return html("div", { class: "legend" }, entries.filter(Boolean).map(entry));
}

/** A table that shows the rows which fit the page's filter, a hundred at a time. */
function pagedTable(attributes, head, rows, label, drawRow, filter) {
  const wanted = rows.filter((row) => label(row).toLowerCase().includes(filter));
  const body = html("tbody", {});
  const more = html("button", { type: "button" });
  more.onclick = () => {
    body.append(...wanted.slice(body.rows.length, body.rows.length + rowsAtOnce).map(drawRow));
    more.textContent = `Show more (${wanted.length - body.rows.length} left)`;
    more.hidden = body.rows.length === wanted.length;
  };
  more.onclick();
  return [html("div", { class: "scroll" }, html("table", attributes, html("thead", {}, html("tr", {}, head)), body)), more];
}

function heatColour(ratio) {
  if (ratio === null) return "var(--odd)";
  if (ratio <= 1) return mix("well", "good", Math.sqrt(ratio));
  const decades = Math.log10(ratio);
  return decades < 2 ? mix("mild", "bad", decades / 2) : mix("bad", "worst", Math.min((decades - 2) / 4, 1));
}

function heatMap([[acrossTitle, length, step], [downTitle, downLength, downStep], cells]) {
  const [columns, rows] = [Math.ceil(length / step), Math.ceil(downLength / downStep)];
  const [left, top] = [22 + 7 * String(downLength - 1).length, 4];
  const [width, height] = [520 - left, clamp(rows * 30, 44, 190)];
  const [w, h] = [width / columns, height / rows];
  const range = (cell, size, end) => (size === 1 ? cell : `${cell * size} to ${Math.min((cell + 1) * size, end) - 1}`);
  const rectangle = (ratio, i) => {
    const [x, y] = [i % columns, Math.floor(i / columns)];
    const size = ratio === null ? "not finite" : `${short(ratio)} × the limit`;
    // A lone fault in a narrow cell is drawn wide enough to be seen.
    const grow = ratio !== null && ratio <= 1 ? 0 : Math.max(3 - w, 0) / 2;
    const box = { x: left + x * w - grow, y: top + y * h, width: w + 2 * grow, height: h, style: `fill: ${heatColour(ratio)}` };
    return svg("rect", box, svg("title", {}, `[${range(y, downStep, downLength)}, ${range(x, step, length)}]: ${size}`));
  };
  const drawn = cells.map(rectangle);
  const isFault = (_, i) => cells[i] === null || cells[i] > 1;
  const [bottom, middle] = [top + height, top + height / 2];
  const downLabels = [
    text(left - 6, top + 9, "end", 0),
    text(left - 6, bottom, "end", downLength - 1),
    svg("g", { transform: `rotate(-90 10 ${middle})` }, text(10, middle, "middle", downTitle)),
  ];
  return [
    svg("svg", { viewBox: `0 0 524 ${bottom + 18}`, role: "img" },
      svg("g", { class: Math.min(w, h) > 11 ? "roomy" : "", "shape-rendering": "crispEdges" }, drawn.filter((c, i) => !isFault(c, i)), drawn.filter(isFault)),
      rows > 1 && downLabels,
      text(left, bottom + 14, "start", 0),
      text(left + width / 2, bottom + 14, "middle", acrossTitle),
      text(left + width, bottom + 14, "end", length - 1)),
    legend([heatColour(0), "exact"], [heatColour(1), "at the limit"], [heatColour(1.01), "over it"], [heatColour(100), "100 ×"],
      [heatColour(1e6), "10⁶ × or more"], cells.includes(null) && [heatColour(null), "NaN or inf"]),
  ];
}

function histogram([across, bins]) {
  const [left, top, width, height] = [40, 8, 480, 172];
  const decades = Math.ceil(Math.log10(greatest(bins.flatMap(([, counts]) => counts), 10)));
  // The axis starts below 1, so that a count of 1 has a bar.
  const y = (count) => top + height * (1 - (Math.log10(count) + 0.4) / (decades + 0.4));
  const pitch = width / bins.length;
  const compact = new Intl.NumberFormat("en", { notation: "compact" });
  const rules = Array.from({ length: decades + 1 }, (_, power) => [
    line("rule", left, y(10 ** power), left + width, y(10 ** power)),
    text(left - 6, y(10 ** power) + 4, "end", compact.format(10 ** power)),
  ]);
  const bars = bins.map(([label, [passed, failed]], i) => {
    const kinds = [[passed, "good", "passed"], [failed, "bad", "failed"]].filter(([count]) => count > 0);
    const w = Math.min(0.76 * pitch, 48) / kinds.length;
    const centre = left + (i + 0.5) * pitch;
    const bar = ([count, colour, word], k) => svg("rect",
      { x: centre + (k - kinds.length / 2) * w, y: y(count), width: w, height: top + height - y(count), style: `fill: var(--${colour})` },
      svg("title", {}, `${label}: ${count.toLocaleString("en")} ${word}`));
    const labelled = pitch > 36 || (bins.length - 1 - i) % 2 === 0;
    return [...kinds.map(bar), labelled && text(centre, top + height + 14, "middle", label)];
  });
  return [
    svg("svg", { viewBox: `0 0 524 ${top + height + 32}`, role: "img" }, rules, bars,
      line("origin", left, top + height, left + width, top + height),
      text(left + width / 2, top + height + 29, "middle", across)),
    legend(["var(--good)", "passed"], ["var(--bad)", "failed"]),
  ];
}

function grid([across, columns, rows], filter) {
  const counted = columns.length <= 10;
  const grouped = rows.some(([group]) => group);
  const drawCell = ([passed, failed, skipped], i) => {
    const state = failed ? (passed ? "mixed" : "failed") : passed ? "passed" : skipped ? "skipped" : "none";
    const title = `${across} ${columns[i]}: ${failed} failed, ${passed} passed, ${skipped} skipped`;
    const count = { skipped: "skipped", none: "" }[state] ?? `${failed} of ${failed + passed}`;
    return html("td", { class: state, title }, counted ? count : failed ? "×" : "");
  };
  const drawRow = ([group, label, cells], i, shown) => html("tr", {},
    grouped && html("th", { class: "group" }, group === shown[i - 1]?.[0] ? "" : group),
    html("th", {}, label), cells.map(drawCell));
  const head = [
    html("th", { colspan: grouped ? 2 : 1 }, across),
    columns.map((column) => html("th", { title: column }, html("span", {}, column))),
  ];
  return [
    pagedTable({ class: counted ? "counted" : "upright" }, head, rows, (row) => `${row[0]} ${row[1]}`, drawRow, filter),
    legend(["var(--good)", "none failed"], ["var(--mild)", "some failed"], ["var(--bad)", "all failed"],
      ["var(--skip)", "skipped"], ["var(--well)", "not run"]),
  ];
}

/** Ratios lie on a logarithmic axis, which reaches as far as the estimates need and at most twice that for the bounds. */
function ratioAxis(rows) {
  const reach = (side, members) =>
    greatest(rows.flatMap((row) => members.map((i) => side * Math.log(row[i] ?? 1))).filter(Number.isFinite), 0);
  const extent = Math.max(reach(1, [3, 6]), reach(-1, [3]), 0.01);
  const [low, high] = [-1, 1].map((side) => side * clamp(1.05 * reach(side, [3, 4, 5, 6]), extent / 4, 2 * extent));
  const pitch = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((size) => (Math.exp(high) - Math.exp(low)) / size < 7);
  const doublings = Math.ceil((high - low) / Math.LN2 / 6);
  const ticks = Array.from({ length: 15 }, (_, i) => (pitch ? 1 + (i - 7) * pitch : 2 ** ((i - 7) * doublings)));
  const place = (ratio) => (Math.log(Math.max(ratio, 0)) - low) / (high - low);
  const show = (ratio) => (ratio < 100 ? ratio.toFixed(3) : short(ratio));
  return { place, show, origin: 1, tick: (ratio) => `${short(ratio)}×`, ticks: ticks.filter((t) => place(t) >= 0 && place(t) <= 1) };
}

const percent = (share) => `${short(100 * share)}%`;
const shareAxis = { place: (share) => share, show: percent, origin: 0, tick: percent, ticks: [0, 0.25, 0.5, 0.75, 1] };

/** The earlier estimates, and then this one as a point. */
function sparkline(history, estimate, origin) {
  if (history.length === 0) return false;
  const values = [...history, estimate];
  const [low, high] = [Math.min(origin, ...values), Math.max(origin, ...values)];
  const y = (value) => 21 - (18 * (value - low)) / (high - low || 1);
  const points = values.map((value, i) => `${(130 * i) / history.length},${y(value)}`).join(" ");
  return svg("svg", { width: 136, height: 24 }, line("rule", 0, y(origin), 130, y(origin)),
    svg("polyline", { class: "history", points }), svg("circle", { class: "point", cx: 130, cy: y(estimate), r: 2.5 }));
}

function intervals([scale, rows], filter) {
  const axis = scale === "ratio" ? ratioAxis(rows) : shareAxis;
  const [width, height] = [420, 26];
  const x = (value) => 14 + (width - 32) * clamp(axis.place(value), 0, 1);
  const withHistory = rows.some((row) => row[7].length > 0);
  const drawRow = ([label, words, verdict, estimate, low, high, limit, history]) => html("tr", { class: verdict },
    html("th", {}, label), html("td", {}, words), html("td", { class: "estimate" }, axis.show(estimate ?? NaN)),
    html("td", { title: `${axis.show(low ?? NaN)} to ${axis.show(high ?? NaN)}` },
      svg("svg", { width, height },
        axis.ticks.map((tick) => line(tick === axis.origin ? "origin" : "rule", x(tick), 0, x(tick), height)),
        line("interval", x(low), height / 2, x(high), height / 2),
        limit !== null && line("limit", x(limit), 6, x(limit), height - 6),
        svg("circle", { class: "point", cx: x(estimate), cy: height / 2, r: 4 }))),
    withHistory && html("td", {}, sparkline(history, estimate, axis.origin)));
  const head = [
    html("th", { colspan: 3 }),
    html("th", {}, svg("svg", { width, height: 16 }, axis.ticks.map((tick) => text(x(tick), 11, "middle", axis.tick(tick))))),
    withHistory && html("th", {}, "history"),
  ];
  return [
    pagedTable({}, head, rows, (row) => row[0], drawRow, filter),
    rows.some((row) => row[6] !== null) && legend(["var(--inconclusive)", "the most that passes"]),
  ];
}

/** Draws a figure afresh. One with rows shows those whose label holds `filter`. */
function draw(figure, filter) {
  const [kind, ...data] = JSON.parse(figure.dataset.figure);
  figure.className = kind;
  figure.replaceChildren(figure.firstElementChild);
  fill(figure, {}, { heatMap, histogram, grid, intervals }[kind](data, filter));
}

