// figures.js: what the report draws: pictures, a deadlock's cycle, a rate over time, a leak's growth, and a sweep's outcomes.

const REFERENCES = new Map([["golden", "Golden"], ["fresh", "Fresh process"], ["against", "Old environment"]]);
const referenceName = (mismatch) => REFERENCES.get(mismatch.reference) ?? "Expected";

function slider(label, name, attributes, onChange) {
    const input = Object.assign(element("input"), {type: "range", name}, attributes), shown = element("output");
    input.oninput = () => (shown.value = onChange(Number(input.value)));
    input.oninput();
    return element("label", label, input, shown);
}

// Every pane shows the same part of its picture. `centre` is that part's, as a share of the width and height.
function pictureViewer(mismatch, pictures) {
    const picture = (role, form = "img") => {
        const source = pictures[role] && document.getElementById(pictures[role]);
        return source && Object.assign(element(form), {src: source.src, alt: role, draggable: false});
    };
    const name = referenceName(mismatch), both = pictures.expected && pictures.actual;
    const views = [
        [name, picture("expected")],
        ["Actual", picture("actual")],
        ["Difference", picture("difference")],
        [`${name} | actual`, both && [picture("expected"), picture("actual", "img.over"), element(".edge")]],
    ].filter(([, content]) => content);
    const panes = views.map(([, content]) => element(".pane", element(".sheet", content)));
    const viewer = element(".viewer", element(".panes",
        views.map(([title], i) => element("figure", element("h4", title), panes[i]))));
    const centre = {x: 0.5, y: 0.5};
    const pan = () => panes.forEach((pane) => pane.scrollTo(
        centre.x * pane.scrollWidth - pane.clientWidth / 2, centre.y * pane.scrollHeight - pane.clientHeight / 2));
    for (const pane of panes) {
        pane.onpointerdown = (event) => pane.setPointerCapture(event.pointerId);
        pane.onpointermove = (event) => {
            if (!event.buttons)
                return;
            pane.scrollBy(-event.movementX, -event.movementY);
            centre.x = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
            centre.y = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
            pan();
        };
    }
    const zoom = slider("Zoom", "zoom", {min: 0, max: 5, step: 0.5, value: 0}, (power) => {
        viewer.style.setProperty("--zoom", 2 ** power);
        viewer.classList.toggle("zoomed", power > 0);
        pan();
        return `${Number((2 ** power).toFixed(1))}×${power ? ", drag to pan" : ""}`;
    });
    const wipe = both && slider("Slider", "wipe", {min: 0, max: 100, step: 0.1, value: 50}, (share) => {
        viewer.style.setProperty("--wipe", `${share}%`);
        return "";
    });
    const absent = Object.keys(pictures).filter((role) => !pictures[role]).map((role) => text(mismatch.images[role]));
    return fill(viewer, [
        panes.length > 0 && element(".controls", wipe, zoom),
        absent.length > 0 && element("p.soft", `Missing, or too large to include: ${absent.join(", ")}.`),
    ]);
}

// At most two lines; the tooltip has all of it.
function boxLines(label, width) {
    if (label.length <= width)
        return [label];
    const space = label.lastIndexOf(" ", width), cut = space > 0 ? space : width, rest = label.slice(cut).trim();
    return [label.slice(0, cut), rest.length > width ? `${rest.slice(0, width - 1)}…` : rest];
}

function cycleBox(kind, x, y, label) {
    const lines = boxLines(label, 23);
    return shape("g", {}, shape("title", {}, label),
        shape("rect", {class: kind, x, y: y - 23, width: 210, height: 46, rx: kind === "thread" ? 23 : 6}),
        lines.map((line, i) => shape("text",
            {x: x + 105, y: y + 5 + 17 * (i - (lines.length - 1) / 2), "text-anchor": "middle"}, line)));
}

// A curve that leaves and arrives level, so its head always points left or right.
function cycleArrow(kind, label, [x1, y1], [x2, y2]) {
    const way = Math.sign(x2 - x1), middle = (x1 + x2) / 2, neck = x2 - 9 * way;
    return shape("g", {class: kind},
        shape("path", {class: "shaft", d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${neck} ${y2}`}),
        shape("path", {class: "head", d: `M${x2} ${y2}L${neck} ${y2 - 5}v10z`}),
        shape("text", {class: "soft label", x: middle, y: (y1 + y2) / 2 + 4, "text-anchor": "middle"}, label));
}

// Threads on the left, and on the right what each waits for.
function cycleDrawing(cycle) {
    const holders = cycle.filter((wait) => wait.held_by != null).map((wait) => text(wait.held_by));
    const threads = [...new Set([...cycle.map((wait) => text(wait.thread)), ...holders])];
    const rowY = (row) => 34 + 84 * row, threadY = (thread) => rowY(threads.indexOf(text(thread)));
    const arrows = cycle.map((wait, row) => {
        const y = rowY(row), from = threadY(wait.thread), to = threadY(wait.held_by);
        const down = to >= y ? 12 : -12, level = to === y ? 6 : 0;
        return [
            cycleArrow("waits", "waits for", [211, from - level], [408, y - level]),
            wait.held_by != null && cycleArrow("holds", "held by", [409, y + down], [209, level ? to + down : to - down]),
        ];
    });
    const height = rowY(Math.max(threads.length, cycle.length) - 1) + 34;
    return shape("svg", {class: "cycle", viewBox: `0 0 620 ${height}`, role: "img", "aria-label": "Who waits for whom"},
        arrows,
        threads.map((thread, row) => cycleBox("thread", 1, rowY(row), thread)),
        cycle.map((wait, row) => cycleBox("lock", 409, rowY(row), text(wait.waits_for))));
}

const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;

// A dot for each run's rate, on a bar for its interval. A short clean run's wide interval does not set the scale.
function historyPlot(runs) {
    const rate = (run) => Math.min(1, number(run.hits) / Math.max(1, number(run.trials)));
    const top = Math.min(1, Math.max(0, ...runs.filter(rate).map((run) => number(run.high)))) || 1;
    const x = (i) => 64 + (548 * (i + 0.5)) / runs.length, y = (share) => 112 - 100 * Math.min(1, share / top);
    const day = (run) => text(run.started).slice(0, 10);
    return shape("svg", {class: "plot", viewBox: "0 0 620 138", role: "img", "aria-label": "Rate in each run"},
        [0, top / 2, top].map((share) => [
            shape("line", {class: "grid", x1: 64, x2: 612, y1: y(share), y2: y(share)}),
            shape("text", {class: "soft", x: 56, y: y(share) + 4, "text-anchor": "end"}, percent(share)),
        ]),
        shape("polyline", {class: "trend", points: runs.map((run, i) => `${x(i)},${y(rate(run))}`).join(" ")}),
        runs.map((run, i) => shape("g", {class: rate(run) ? "failed" : "passed"},
            shape("title", {}, `${day(run)} ${text(run.commit).slice(0, 10)}: ${number(run.hits)} of ` +
                `${number(run.trials)}, ${percent(number(run.low))} to ${percent(number(run.high))}`),
            shape("line", {class: "range", x1: x(i), x2: x(i), y1: y(number(run.low)), y2: y(number(run.high))}),
            shape("circle", {cx: x(i), cy: y(rate(run)), r: 3.5}))),
        shape("text", {class: "soft", x: 64, y: 133}, day(runs[0])),
        shape("text", {class: "soft", x: 612, y: 133, "text-anchor": "end"}, day(runs[runs.length - 1])));
}

const BYTE_UNITS = [[2 ** 30, "GiB"], [2 ** 20, "MiB"], [2 ** 10, "KiB"], [0, "bytes"]];

// How much there was at each step that was measured, from the first.
function growthPlot(leak) {
    const steps = list(leak.steps).map(number), amounts = steps.map((_, i) => number(list(leak.amounts)[i]));
    const first = steps[0], last = steps[steps.length - 1], low = Math.min(0, ...amounts), high = Math.max(0, ...amounts);
    const x = (step) => 96 + (510 * (step - first)) / (last - first || 1), y = (amount) => 112 - (100 * (amount - low)) / (high - low || 1);
    const [size, unit] = ["memory", "device"].includes(leak.resource) ? BYTE_UNITS.find(([least]) => high >= least) : [0, ""];
    const label = (amount) => `${Number((amount / (size || 1)).toPrecision(3))} ${unit}`.trim();
    const title = `Change in ${leak.resource === "device" ? "device memory" : text(leak.resource)}`;
    return steps.length > 1 && element(".part", element("h4", title),
        shape("svg", {class: "plot growth", viewBox: "0 0 620 138", role: "img", "aria-label": title},
            [low, (low + high) / 2, high].map((amount) => [
                shape("line", {class: "grid", x1: 96, x2: 606, y1: y(amount), y2: y(amount)}),
                shape("text", {class: "soft", x: 88, y: y(amount) + 4, "text-anchor": "end"}, label(amount)),
            ]),
            shape("polyline", {class: "trend", points: steps.map((step, i) => `${x(step)},${y(amounts[i])}`).join(" ")}),
            steps.map((step, i) => shape("g", {class: "failed"},
                shape("title", {}, `step ${step}: ${label(amounts[i])}`),
                shape("circle", {cx: x(step), cy: y(amounts[i]), r: 3.5}))),
            shape("text", {class: "soft", x: 96, y: 133}, `step ${first}`),
            shape("text", {class: "soft", x: 606, y: 133, "text-anchor": "end"}, `step ${last}`)));
}

// Worst first. The last three make no finding, and each has a tone of its own.
const OUTCOMES = ["wrong-answer", "lasting-damage", "crash", "gil-violation", "deadlock", "hang",
    "system-error", "exception", "recovered", "not-reached"];
const outcomeTone = (outcome) => (OUTCOMES.slice(-3).includes(outcome) ? outcome : "harmful");

function sweepFigure(sweep, words) {
    const results = list(sweep.results).sort((a, b) =>
        OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) || number(b.size) - number(a.size));
    const counts = new Map();
    for (const {outcome} of results)
        counts.set(text(outcome), (counts.get(text(outcome)) ?? 0) + 1);
    const bar = [...counts].map(([outcome, count]) => {
        const share = Object.assign(element(`span.${outcomeTone(outcome)}`), {title: `${count} ${outcome}`});
        share.style.flexGrow = count;
        return share;
    });
    return element(".part.stack-up", element("h4", "Allocation sweep"), element("p", words), results.length > 0 && [
        element(".bar", bar),
        fold("fold", false, "Outcomes by call site", table(["Outcome", "Bytes", "Function", "Module"],
            results.map((result) => [
                element("td", chip(outcomeTone(result.outcome), text(result.outcome))),
                element("td.short", number(result.size).toLocaleString("en")),
                element("td.long", text(result.function ?? result.site)),
                element("td.long.soft", text(result.module)),
            ]))),
    ]);
}
