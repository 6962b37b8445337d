// drift.js: how near each output came to its limit, in this run and over those before it.

const OPEN_MARGINS = 6, NEAR = 0.5;
const marginTone = (margin) => (margin.exceeded ? "failed" : number(margin.used) >= NEAR ? "unfinished" : "passed");

// A folded scenario still tells of a pass that was close.
function driftChip(margins) {
    const near = margins.find((margin) => marginTone(margin) === "unfinished");
    return near && chip("unfinished", `drift: ${near.view.used}`);
}

// Drift spans many powers of ten, so the scale is logarithmic, with a line of its own for none at all.
function driftPlot(runs, views) {
    const powers = runs.map((run) => number(run.used)).filter((used) => used > 0).map(Math.log10);
    const low = Math.max(-6, Math.min(-1, Math.floor(Math.min(0, ...powers))));
    const high = Math.min(2, Math.ceil(Math.max(0, ...powers)));
    const x = (i) => 64 + (548 * (i + 0.5)) / runs.length;
    const y = (used) => (used > 0 ? 94 - 82 * Math.min(1, Math.max(0, (Math.log10(used) - low) / (high - low))) : 112);
    const day = (run) => text(run.started).slice(0, 10);
    const lines = [[0, "none"], [1, "limit"]], step = Math.ceil((high - low) / 4);
    for (let power = low; power <= high; power++)
        if (power && power % step === 0)
            lines.push([10 ** power, power > 0 ? `${10 ** power}×` : percent(10 ** power)]);
    return shape("svg", {class: "plot", viewBox: "0 0 620 138", role: "img", "aria-label": "Drift in each run"},
        lines.map(([used, label]) => [
            shape("line", {class: used === 1 ? "limit" : "grid", x1: 64, x2: 612, y1: y(used), y2: y(used)}),
            shape("text", {class: "soft", x: 56, y: y(used) + 4, "text-anchor": "end"}, label),
        ]),
        shape("polyline", {class: "trend", points: runs.map((run, i) => `${x(i)},${y(number(run.used))}`).join(" ")}),
        runs.map((run, i) => shape("circle", {class: marginTone(run), cx: x(i), cy: y(number(run.used)), r: 3.5},
            shape("title", {}, `${day(run)} ${text(run.commit).slice(0, 10)}`.trim(), ": ",
                [views[i].used, views[i].reading].filter(Boolean).join("; ")))),
        shape("text", {class: "soft", x: 64, y: 133}, day(runs[0])),
        shape("text", {class: "soft", x: 612, y: 133, "text-anchor": "end"}, day(runs[runs.length - 1])));
}

function marginRow(margin) {
    const {view} = margin, runs = list(margin.runs), filled = element("span");
    filled.style.width = number(margin.used) > 0 ? `max(2px, ${Math.min(100, 100 * margin.used)}%)` : 0;
    return element(`.margin.${marginTone(margin)}`,
        element("div", element("code", text(margin.output)),
            element(".soft", `against ${view.reference}`, text(margin.case) && ` at ${text(margin.case)}`)),
        element(".gauge", filled),
        element("div", view.used, element(".soft", view.reading)),
        runs.length > 1 && runs.some((run) => number(run.used) > 0) && driftPlot(runs, view.runs));
}

function driftFigure(margins) {
    const rest = margins.slice(OPEN_MARGINS);
    return element(".part.stack-up.drift", element("h4", "Drift: how near each output came to its limit"),
        margins.slice(0, OPEN_MARGINS).map(marginRow),
        rest.length > 0 && fold("fold", false, `${rest.length} more`, element(".stack-up", rest.map(marginRow))));
}
