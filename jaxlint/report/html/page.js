// Zooming, pointing and filtering. The page is complete without them.
"use strict";

function wireTimeline(timeline) {
  const whole = Number(timeline.dataset.seconds);
  const [lanes, selection, pointed, unzoom] =
    ["lanes", "selection", "pointed", "unzoom"].map((id) => document.getElementById(id));
  const drawings = [...lanes.querySelectorAll("svg")];
  const hint = pointed.textContent;
  const builds = [...document.querySelectorAll("tr[data-start]")].map((row) => ({
    row,
    site: Number(row.closest(".site").id.replace("site-", "")),
    start: Number(row.dataset.start),
    end: Number(row.dataset.end),
  }));
  let [from, to] = [0, whole];
  let pressedAt = null;

  function show(start, end) {
    [from, to] = [start, end];
    for (const drawing of drawings) drawing.setAttribute("viewBox", `${from} 0 ${to - from} 1`);
    const digits = Math.min(4, Math.max(1, 1 - Math.floor(Math.log10(to - from))));
    timeline.querySelectorAll(".axis span").forEach((tick, n, ticks) => {
      tick.textContent = `${(from + ((to - from) * n) / (ticks.length - 1)).toFixed(digits)} s`;
    });
    unzoom.hidden = to - from >= whole;
  }

  function timeAt(x) {
    const box = drawings[0].getBoundingClientRect();
    return from + (to - from) * Math.min(1, Math.max(0, (x - box.left) / box.width));
  }

  function buildAt(event) {
    const lane = event.target.closest("svg")?.parentElement;
    if (!lane) return null;
    const time = timeAt(event.clientX);
    const onlyRepeats = lane === lanes.children[1];
    let [nearest, least] = [null, (4 * (to - from)) / drawings[0].clientWidth];
    for (const build of builds) {
      const distance = Math.max(build.start - time, time - build.end, 0);
      const isInLane = lane.dataset.first <= build.site && build.site <= lane.dataset.last;
      if (isInLane && distance < least && (!onlyRepeats || build.row.matches(".again"))) {
        [nearest, least] = [build, distance];
      }
    }
    return nearest;
  }

  function describe({ row, start, end }) {
    const site = row.closest(".site").querySelector(".what");
    const what = [...site.childNodes].filter((node) => !node.matches?.(".code"));
    const why = [...row.lastElementChild.children].slice(0, 2).map((each) => each.textContent).join("; ");
    const took = `${Math.round((end - start) * 1000)} ms`;
    return `${what.map((node) => node.textContent).join("")} \u00b7 #${row.cells[0].textContent} \u00b7 ${took} \u00b7 ${why}`;
  }

  function reveal({ row }) {
    document.querySelector("tr.chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
    Object.assign(row.closest(".site"), { open: true, hidden: false });
    row.scrollIntoView({ block: "center" });
  }

  lanes.addEventListener("pointerdown", (event) => {
    pressedAt = event.target.closest("svg") ? event.clientX : null;
  });
  lanes.addEventListener("pointermove", (event) => {
    const build = buildAt(event);
    pointed.textContent = build ? describe(build) : hint;
    selection.hidden = pressedAt === null;
    selection.style.left = `${Math.min(pressedAt, event.clientX) - lanes.getBoundingClientRect().left}px`;
    selection.style.width = `${Math.abs(event.clientX - pressedAt)}px`;
  });
  window.addEventListener("pointerup", (event) => {
    if (pressedAt === null) return;
    const [start, end] = [timeAt(pressedAt), timeAt(event.clientX)].sort((a, b) => a - b);
    const build = buildAt(event);
    if (Math.abs(event.clientX - pressedAt) > 4) show(start, Math.max(end, start + 0.001));
    else if (build) reveal(build);
    [pressedAt, selection.hidden] = [null, true];
  });
  lanes.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (link) Object.assign(document.querySelector(link.hash), { open: true, hidden: false });
  });
  unzoom.addEventListener("click", () => show(0, whole));
}

function wireFilter(input) {
  const sites = [...document.querySelectorAll(".site")];
  const texts = sites.map((site) => site.textContent.toLowerCase());
  input.addEventListener("input", () => {
    sites.forEach((site, n) => (site.hidden = !texts[n].includes(input.value.toLowerCase())));
  });
}

if (document.getElementById("timeline")) {
  wireTimeline(document.getElementById("timeline"));
  wireFilter(document.getElementById("filter"));
}
