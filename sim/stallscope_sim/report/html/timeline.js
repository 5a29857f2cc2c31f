// Redraws the timeline's close-up for any span of time. timeline_data.py says what the data holds.
(function () {
  const source = document.getElementById("timeline-data");
  if (!source) return;
  const data = JSON.parse(source.textContent), [LEFT, RIGHT, TOP, ROW, GAP, CHARACTER] = data.pixels;
  const MOST_BARS = 280, COLUMNS = 140, LEAST_SPAN = Math.max(data.end * 1e-9, 0.004);
  const closeUp = document.getElementById("close-up"), title = closeUp.querySelector("h3");
  const charts = [...document.querySelectorAll("svg[data-lanes]")], whole = document.querySelector("svg.whole");
  let start = data.opening[0], end = start + data.opening[1];

  function shape(name, attributes, ...children) {
    const made = document.createElementNS(charts[0].namespaceURI, name);
    for (const key in attributes) made.setAttribute(key, attributes[key]);
    made.append(...children);
    return made;
  }

  const unitOf = us => [["s", 1e6], ["ms", 1e3], ["us", 1]].find(unit => us >= unit[1]) ?? ["ns", 1e-3];
  const fixed = (value, digits) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const duration = us => (([unit, size]) => `${fixed(us / size, unit === "ns" ? 0 : 2)} ${unit}`)(unitOf(us));
  const x = us => LEFT + (RIGHT - LEFT) * (us - start) / (end - start);
  const cut = (text, most) => text.length <= most ? text : `${text.slice(0, most - 1)}…`;

  function axis(bottom) {
    const [unit, size] = unitOf(end), span = (end - start) / size, power = 10 ** Math.floor(Math.log10(span / 7));
    const step = [1, 2, 5, 10].find(factor => factor * power * 7 >= span) * power, shapes = [];
    const digits = Math.max(-Math.floor(Math.log10(step) + 1e-9), 0);
    for (let tick = Math.ceil(start / size / step); tick * step * size <= end; tick++) {
      const at = x(tick * step * size), label = tick ? `${fixed(tick * step, digits)} ${unit}` : "0";
      shapes.push(shape("line", { class: "grid", x1: at, x2: at, y1: TOP, y2: bottom }));
      shapes.push(shape("text", { class: "tick middle", x: at, y: TOP - 6 }, label));
    }
    return shapes;
  }

  function bar([from, length, kind], top) {
    const [style, ...lines] = data.kinds[kind], left = x(Math.max(from, start)), right = x(Math.min(from + length, end));
    const room = Math.floor((right - left - 5) / CHARACTER);
    const labels = room < 5 ? [] : lines.slice(0, room < 12 ? 1 : 2);
    const texts = labels.map((line, row) => shape(
      "text", { class: "small middle", x: (left + right) / 2, y: top + ROW / 2 + 9.5 - 6 * labels.length + 12 * row }, cut(line, room)));
    const tip = shape("title", {}, [...lines, `${duration(length)}, from ${duration(from)}`].join("\n"));
    const width = Math.max(right - left - (right - left > 3), 0.5);
    return shape("g", { class: `bar ${style}` }, tip, shape("rect", { x: left, y: top, width, height: ROW }), ...texts);
  }

  // Each column stacks the shares of its time.
  function columns(intervals, top) {
    const each = (end - start) / COLUMNS, width = (RIGHT - LEFT) / COLUMNS, spent = Array.from({ length: COLUMNS }, () => ({}));
    for (const [from, length, kind] of intervals) {
      const first = (from - start) / each, last = first + length / each, style = data.kinds[kind][0];
      for (let at = Math.max(Math.floor(first), 0); at < Math.min(last, COLUMNS); at++) {
        spent[at][style] = (spent[at][style] ?? 0) + Math.min(last, at + 1) - Math.max(first, at);
      }
    }
    return spent.map((shares, at) => {
      let y = top + ROW;
      const parts = data.styles.filter(style => shares[style]).map(style => shape(
        "rect", { class: style, x: LEFT + at * width, y: y -= ROW * shares[style], width, height: ROW * shares[style] }));
      return shape("g", { class: "column" }, ...parts);
    });
  }

  function draw() {
    for (const chart of charts.filter(each => !each.closest("details:not([open])"))) {
      const lanes = JSON.parse(chart.dataset.lanes);
      chart.querySelector(".axis-lines").replaceChildren(...axis(TOP + GAP + lanes.length * (ROW + GAP)));
      chart.querySelectorAll(".bars").forEach((group, row) => {
        const seen = data.lanes[lanes[row]].filter(([from, length]) => from < end && from + length > start);
        const top = TOP + GAP + row * (ROW + GAP);
        group.replaceChildren(...(seen.length > MOST_BARS ? columns(seen, top) : seen.map(each => bar(each, top))));
      });
    }
    const scale = (RIGHT - LEFT) / data.end, frame = whole?.querySelector(".window");
    frame?.setAttribute("x", LEFT + start * scale);
    frame?.setAttribute("width", Math.max((end - start) * scale, 1));
  }

  function show(from, span) {
    span = Math.min(Math.max(span, LEAST_SPAN), data.end);
    start = Math.min(Math.max(from, 0), data.end - span);
    end = start + span;
    title.textContent = span < data.end ? `Close-up of ${duration(span)}, starting at ${duration(start)}` : "The whole run";
    draw();
  }

  // `anchor` is the share of the width that stays where it is.
  function zoom(factor, anchor = 0.5) {
    const span = Math.max((end - start) * factor, LEAST_SPAN);
    show(start + anchor * (end - start - span), span);
  }
  const pan = share => show(start + share * (end - start), end - start);

  function shareAt(event, chart) {
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
    return (point.x - LEFT) / (RIGHT - LEFT);
  }

  function onDrag(chart, moved) {
    let last;
    chart.addEventListener("pointerdown", event => {
      if (event.button) return;
      chart.setPointerCapture(event.pointerId);
      moved(last = shareAt(event, chart), 0);
    });
    chart.addEventListener("pointermove", event => {
      if (!chart.hasPointerCapture(event.pointerId)) return;
      const now = shareAt(event, chart);
      moved(now, now - last);
      last = now;
    });
    chart.classList.add("live");
  }

  const keys = { "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), ArrowLeft: () => pan(-0.25), ArrowRight: () => pan(0.25) };
  for (const chart of charts) {
    onDrag(chart, (_, by) => by && pan(-by));
    chart.setAttribute("tabindex", 0);
    chart.addEventListener("keydown", event => {
      if (keys[event.key] && !event.ctrlKey && !event.metaKey && !event.altKey) { event.preventDefault(); keys[event.key](); }
    });
    // The plain wheel still scrolls the page. A pinch on a touchpad arrives as the wheel with Ctrl.
    chart.addEventListener("wheel", event => {
      if (event.ctrlKey || event.metaKey) zoom(2 ** Math.max(-1, Math.min(event.deltaY / 100, 1)), shareAt(event, chart));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / 800);
      else return;
      event.preventDefault();
    }, { passive: false });
    chart.closest("details")?.addEventListener("toggle", draw);
  }
  if (whole) onDrag(whole, share => show(share * data.end - (end - start) / 2, end - start));

  const button = (label, onclick) => element("button", { onclick }, label);
  title.after(element("p", { className: "tools" },
    button("Zoom in", keys["+"]), button("Zoom out", keys["-"]), button("Earlier", () => pan(-0.5)), button("Later", () => pan(0.5)),
    button("Whole run", () => show(0, data.end)), element("span", {}, "Drag to pan; Ctrl and the wheel zoom.")));
  document.querySelectorAll("#gaps tbody tr").forEach((row, at) => {
    const cell = row.lastElementChild;
    cell.append(button(cell.removeChild(cell.firstChild), () => { show(...data.gaps[at]); closeUp.scrollIntoView({ block: "nearest" }); }));
  });
})();
