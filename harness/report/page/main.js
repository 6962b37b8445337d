// main.js: lays out the run. What failed comes first and starts open; the rest starts folded.

const STANDINGS = ["failed", "broken", "unfinished", "passed", "skipped"];
const OPEN_FINDINGS = 3, OPEN_PACKAGES = 6, OPEN_SIDES = 12;
const notes = (sentences) => list(sentences).map((sentence) => element("p.note", text(sentence)));

function frameLine(frame, index, culprit) {
    const module = text(frame.module), offset = `0x${number(frame.offset).toString(16)}`;
    const guilty = culprit && frame.module === culprit.module &&
        (culprit.function ? frame.function === culprit.function : frame.offset === culprit.offset);
    const source = frame.file ? text(frame.file).split("/").pop() + (frame.line ? `:${number(frame.line)}` : "") : "";
    const name = frame.name ?? frame.function;
    return element(guilty ? ".frame.culprit" : ".frame", element("span", index),
        element("span", name ? text(name) : `${module}+${offset}`),
        element("span.soft", [frame.function ? module : name && `${module}+${offset}`, source].filter(Boolean).join(", ")));
}

function pythonLine(frame, shorten = (file) => file) {
    return element(".frame.python", element("span", "py"), element("span", text(frame.function)),
        element("span.soft", `${shorten(text(frame.file))}:${number(frame.line)}`));
}

// Long stretches inside the interpreter say nothing, so they fold, but for their first frame.
function nativeFrames(frames, culprit) {
    const boring = (frame) => /^(lib)?python[\d.]*[dt]*(\.so|$)/.test(text(frame.module));
    const lines = [];
    for (let start = 0, end; start < frames.length; start = end) {
        for (end = start + 1; end < frames.length && boring(frames[start]) && boring(frames[end]);)
            end++;
        const [first, ...rest] = frames.slice(start, end).map((frame, i) => frameLine(frame, start + i, culprit));
        const folded = rest.length > 2 && start > 0;
        lines.push(first, folded ? fold("boring", false, `${rest.length} more in the interpreter`, rest) : rest);
    }
    return lines;
}

function stackFold(title, owner, open, culprit) {
    const native = list(owner.stack), python = list(owner.python_stack), count = native.length + python.length;
    return fold("fold.stack", open, [element("span", title), element("span.end", plural(count, "frame"))],
        element("div", nativeFrames(native, culprit), python.map((frame) => pythonLine(frame))));
}

function mismatchParts(mismatch, pictures) {
    const attributes = list(mismatch.attributes), value = (held) => (held == null ? "absent" : text(held));
    return [
        Object.keys(pictures).length > 0 && pictureViewer(mismatch, pictures),
        attributes.length > 0 && table(["Operator", "Attribute", "Type", referenceName(mismatch), "Actual"],
            attributes.map((attribute) => [
                element("td", text(attribute.operator)),
                element("td", text(attribute.name)),
                element("td.soft", text(attribute.type)),
                element("td.right", value(attribute.expected)),
                element("td.wrong", value(attribute.actual)),
            ])),
    ];
}

// A lane for each thread, and time running down. The first access is the write after which its thread was held.
function raceTimeline(race) {
    const accesses = list(race.accesses), threads = [...new Set(accesses.map((access) => text(access.thread)))];
    const place = (node, row, column) => Object.assign(node.style, {gridRow: row, gridColumn: column}) && node;
    const gil = new Map([["released", "without the GIL"], ["held", "with the GIL"]]);
    const steps = accesses.map((access, i) => place(element(`.access.${access.write ? "write" : "read"}`,
        element(".line", chip(access.write ? "write" : "read", `${i + 1}. ${access.write ? "writes" : "reads"}`),
            element("code", text(race.variable)), element("span.end", gil.get(access.gil))),
        frameLine(access, "in"),
        access.python != null && pythonLine(access.python, (file) => file.split("/").pop()),
        stackFold("Stack", access, false, access),
    ), i + 2, threads.indexOf(text(access.thread)) + 1));
    const resumes = accesses.findIndex((access, i) => i > 0 && text(access.thread) === threads[0]);
    const heldUntil = resumes < 0 ? accesses.length : resumes;
    const timeline = element(".timeline",
        threads.map((thread, i) => place(element(".lane", element("h4", thread)), `1 / ${accesses.length + 2}`, i + 1)),
        steps,
        heldUntil > 1 && place(element(".held", "held here, while the other runs"), `3 / ${heldUntil + 2}`, 1),
        place(element(".then", chip("harmful", "then"), text(race.then)), accesses.length + 2, "1 / -1"));
    timeline.style.setProperty("--lanes", threads.length);
    return accesses.length > 0 && timeline;
}

function findingBody(finding) {
    const {view, mismatch} = finding, cycle = list(finding.cycle), runs = list(finding.history?.runs);
    const places = list(finding.places), hasStack = list(finding.stack).length + list(finding.python_stack).length > 0;
    const identity = finding.inspected ? text(finding.id)
        : `${text(finding.id)}${finding.confirmed ? ", confirmed" : ", not confirmed"} in a fresh process`;
    return element(".body",
        facts([...view.facts, ...view.evidence.slice(0, cycle.length), {label: "id", text: identity}]),
        list(finding.notes).length > 0 && element(".stack-up", notes(finding.notes)),
        finding.race != null && raceTimeline(finding.race),
        finding.leak != null && growthPlot(finding.leak),
        mismatch != null && mismatchParts(mismatch, view.pictures),
        cycle.length > 0 && cycleDrawing(cycle),
        element(".folds",
            hasStack && stackFold("Stack", finding, !mismatch && !finding.race, finding.culprit),
            list(finding.stacks).map((other) => stackFold(text(other.title), other, false, finding.culprit)),
            places.length > 1 && fold("fold", false, `Seen in ${places.length} places`,
                table(["Hits", "Function", "Module"], places.map((place) => [
                    element("td", number(place.hits)),
                    element("td.long", text(place.function)),
                    element("td.long.soft", text(place.module)),
                ]))),
            text(finding.output).trim() && fold("fold", Boolean(finding.signal), "Last output",
                element("pre", text(finding.output).trimEnd()))),
        runs.length > 1 && section("Rate in each run, with its 95% interval", historyPlot(runs)),
        view.commands.length > 0 && element(".well", view.commands.map(command)));
}

function findingFold(finding, open) {
    const {standing, rate} = finding.view, presence = finding.against?.status;
    const status = presence === undefined ? finding.history?.status : presence;
    return fold(`finding.${standing}`, open, [
        chip(standing, text(finding.kind)),
        element("h3", text(finding.title)),
        standing !== "failed" && standing !== "both" && chip(standing, standing),
        presence === "both" && chip("both", "in both"),
        presence === "undecided" && chip("unfinished", "undecided"),
        standing !== "expected" && (status === "new" || status === "back") && chip(status, status),
        element("span.end", rate),
    ], findingBody(finding));
}

function goneFold(finding) {
    const runs = list(finding.runs);
    return fold("finding.gone", false, [chip("gone", "gone"), element("h3", text(finding.title)),
        element("span.end", `${text(finding.kind)} ${text(finding.id)}`)],
        element(".body", runs.length > 0 && historyPlot(runs)));
}

function againstPart({facts: rows, sides, commands}) {
    const sideTable = (some) => element(".sides", table(["", "Old", "New", ""], some.map((side) =>
        [element("td.soft", side.label), element("td", side.before), element("td", side.after), element("td", side.change)])));
    const rest = sides.slice(OPEN_SIDES);
    return element(".part.stack-up.against", element("h4", "Against the old environment"),
        facts(rows),
        sides.length > 0 && sideTable(sides.slice(0, OPEN_SIDES)),
        rest.length > 0 && fold("fold", false, `${plural(rest.length, "more package")}`, sideTable(rest)),
        commands.length > 0 && element(".well", commands.map(command)));
}

function inspectionPart({facts: rows, threads}, open) {
    return element(".part.stack-up.inspection", element("h4", "Threads"), facts(rows),
        element(".folds", threads.map((thread, i) => stackFold(text(thread.title), thread, open && i === 0))));
}

function scenarioFooter(scenario) {
    const {coverage, versions} = scenario.view, packages = versions.filter((row) => row.package);
    const words = (row) => (row.package || row.label === "Python" ? `${row.label} ${row.text}` : row.text);
    const folded = packages.length > OPEN_PACKAGES;
    const rows = [
        ...coverage,
        {label: "file", text: text(scenario.file)},
        {label: "versions", text: versions.filter((row) => !(folded && row.package)).map(words).join(", ")},
    ].filter((row) => row.text);
    return (rows.length > 0 || folded || list(scenario.notes).length > 0) && element(".part.stack-up",
        notes(list(scenario.notes).filter((note) => !list(scenario.unchecked).some((entry) => entry?.why === note))),
        facts(rows),
        folded && fold("fold", false, `${packages.length} packages`, element("p", packages.map(words).join(", "))));
}

function scenarioFold(scenario, index, open) {
    const {view} = scenario, findings = list(scenario.findings), unchecked = list(scenario.unchecked);
    const opens = (finding, i) => (finding.view.standing === "failed" ? i < OPEN_FINDINGS : findings.length === 1);
    const gist = view.standing === "skipped" ? text(scenario.reason)
        : [...new Set(findings.map((finding) =>
            `${finding.view.standing} ${text(finding.kind)}`.replace(/^failed /, "")))].join(", ");
    const node = fold(`scenario.${view.standing}`, open, [
        chip(view.standing, view.standing),
        element("h2", text(scenario.name)),
        element("span.soft.gist", gist),
        unchecked.length > 0 && chip("unfinished", `${unchecked.length} unchecked`),
        driftChip(list(scenario.margins)),
        view.standing !== "skipped" && element("span.end", view.work),
    ],
        view.missing.map((sentence) => element("p.part.missing", sentence)),
        text(scenario.reason) && element(".part", element("pre.well", text(scenario.reason).trimEnd())),
        unchecked.length > 0 && element(".part.stack-up.unchecked", element("h4", "Not checked"),
            facts(unchecked.map((entry) => ({label: text(entry?.what), text: text(entry?.why)})))),
        view.against != null && againstPart(view.against),
        findings.map((finding, i) => findingFold(finding, opens(finding, i))),
        view.inspection != null && inspectionPart(view.inspection, findings.length === 0),
        list(scenario.history?.gone).map(goneFold),
        list(scenario.margins).length > 0 && driftFigure(list(scenario.margins)),
        list(scenario.sweeps).map((sweep, i) => sweepFigure(sweep, view.sweeps[i])),
        scenarioFooter(scenario));
    node.id = `scenario-${index}`;
    return node;
}

function navigation(scenarios, folds) {
    return element("nav", scenarios.map(({name, view}, i) => {
        const link = element(`a.${view.standing}`, element("span.dot"), text(name));
        link.href = `#${folds[i].id}`;
        link.onclick = () => void (folds[i].open = true);
        return [view.standing !== scenarios[i - 1]?.view.standing && element("h4", view.standing), link];
    }));
}

function banner(run) {
    const tone = run.view.status === 0 ? "passed" : run.view.status === 125 ? "unfinished" : "failed";
    const about = [
        ["Seed", run.view.seed],
        ["Started", text(run.started).replace("T", " ").replace(/:\d\dZ$/, " UTC")],
        ["Took", run.view.time],
        ["Commit", text(run.commit).slice(0, 10)],
    ].filter(([, value]) => value);
    return element(`header.${tone}`, element("div",
        element("div", element(".brand", `gilroy ${text(run.command)}`),
            element("h1", run.view.counts, run.complete === false && " so far")),
        element("dl.about", about.map(([label, value]) => element("div", element("dt", label), element("dd", value))))));
}

function show(run) {
    const rank = (scenario) => STANDINGS.indexOf(scenario.view.standing);
    const scenarios = list(run.scenarios).sort((a, b) => rank(a) - rank(b)), several = scenarios.length > 1;
    const folds = scenarios.map((scenario, i) =>
        scenarioFold(scenario, i, !several || rank(scenario) < STANDINGS.indexOf("passed")));
    document.title = `gilroy: ${run.view.counts}`;
    document.getElementById("plain").replaceWith(banner(run), element(several ? ".layout" : ".layout.single",
        several && navigation(scenarios, folds),
        element("main", run.view.notes.length > 0 && element(".run-notes.stack-up", notes(run.view.notes)), folds)));
}

show(JSON.parse(document.getElementById("data").textContent));
