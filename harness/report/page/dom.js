// dom.js: the one place that makes elements. Text only ever becomes a text node, so markup in it stays text.

// A stored summary may lack any field, or hold another type there.
const list = (value) => (Array.isArray(value) ? value.filter((item) => item !== null) : []);
const number = (value) => (typeof value === "number" ? value : 0);
const text = (value) => (value == null ? "" : typeof value === "string" ? value : JSON.stringify(value));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Control and direction characters are spelt out, as on the terminal.
function printable(value) {
    const unsafe = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
    return text(value).replace(/\r\n/g, "\n").replace(unsafe, (character) => {
        const code = character.charCodeAt(0);
        return (code < 128 ? "\\x" : "\\u") + code.toString(16).padStart(code < 128 ? 2 : 4, "0");
    });
}

// Children that are null, false or empty are left out, so that `condition && child` works.
function fill(node, children) {
    for (const child of children.flat(Infinity))
        if (child != null && child !== false && child !== "")
            node.append(child instanceof Node ? child : printable(child));
    return node;
}

// element("p.note", "text"). `form` is never made from a summary's own text.
function element(form, ...children) {
    const [tag, ...classes] = form.split(".");
    const node = document.createElement(tag || "div");
    node.classList.add(...classes);
    return fill(node, children);
}

function shape(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, value);
    return fill(node, children);
}

const section = (title, ...children) => element("section", element("h4", title), children);
const chip = (tone, label) => element(`span.chip.${tone}`, label);

function fold(form, open, heading, ...children) {
    const node = element(`details.${form}`, element("summary", element(".line", heading)), children);
    node.open = open;
    return node;
}

// Rows are the {label, text, aside} of the shared wording. One with an aside is a frame.
function facts(rows) {
    return rows.length > 0 && element("dl.facts", rows.map((row) => [
        element("dt", row.label),
        element("dd", "aside" in row ? [element("code", row.text), element("span.mono.soft", row.aside)] : row.text),
    ]));
}

function table(headings, rows) {
    return element(".scroll", element("table",
        element("thead", element("tr", headings.map((heading) => element("th", heading)))),
        element("tbody", rows.map((cells) => element("tr", cells)))));
}

function command({label, text: line}) {
    const code = element("code", line), button = element("button", "Copy");
    button.onclick = async () => {
        // The clipboard is closed to pages on plain HTTP; a selection is the next best thing.
        try {
            await navigator.clipboard.writeText(line);
            button.textContent = "Copied";
        } catch {
            getSelection().selectAllChildren(code);
            button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
        }
    };
    button.onblur = () => (button.textContent = "Copy");
    return element(".command", element("span", label), code, button);
}
