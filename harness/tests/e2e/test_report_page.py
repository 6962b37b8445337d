"""report.html, in a real browser."""

import copy
import io
import json
import random
import shutil

import pytest
from browser import Browser
from PIL import Image
from stored_runs import every_kind, racing, store

HOSTILE = "</script></pre><img src=x onerror=alert(1)><!-- {{data}} &amp; \"' " + "wide" * 60


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs chromium")
    started = Browser(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


def page_of(gilroy, folder):
    """The report alone in another folder, as a CI artefact is."""
    result = gilroy("report", str(folder))
    assert result.returncode == 0, result.stderr
    return (folder / "report.html").replace(folder.parent / "alone.html")


@pytest.fixture
def page(gilroy, tmp_path):
    return page_of(gilroy, store(tmp_path / "run", *every_kind(), seed=2**62 + 1))


def slide(browser, name, value):
    browser.each(f"input[name={name}]", f"(node.value = {value}, node.dispatchEvent(new Event('input')))")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1400, 360])
def test_page_fits_follows_the_scheme_and_logs_nothing(browser, page, scheme, width):
    browser.open(page, width=width, scheme=scheme)
    browser.each("details", "node.open = true")
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    brightness = Image.open(io.BytesIO(browser.screenshot())).convert("L").resize((1, 1)).getpixel((0, 0))
    assert brightness > 200 if scheme == "light" else brightness < 60
    assert browser.problems() == []
    requests = [event["request"]["url"] for event in browser.seen({"Network.requestWillBeSent"})]
    assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]


def test_page_opens_on_what_failed_and_why(browser, page):
    browser.open(page, height=600)
    assert browser.each("h1") == ["4 failed, 1 broken, 2 passed, 1 skipped"]
    assert browser.each(".scenario[open] h2") == ["deleter", "locks", "cache", "absent", "import"]
    assert browser.each(".finding[open] h3")[0] == "dlpack_delete crashes"
    assert browser.each(".facts code")[:2] == ["dlpack_delete", "libclosed.so+0x1234"]
    assert browser.each(".facts", "node.getBoundingClientRect().bottom")[0] < 600
    assert str(2**62 + 1) in browser.each(".about dd")
    browser.each("nav a.skipped", "node.click()")
    assert browser.each(".scenario[open] h2")[-1] == "gpu"


def test_slider_wipes_between_the_pictures_and_zoom_enlarges_all(browser, page):
    browser.open(page)
    assert browser.each(".pane img", "node.naturalWidth") == [32] * 5

    def colour_at_centre():
        browser.each(".viewer", "node.scrollIntoView()")
        box = browser.each(".pane", "node.getBoundingClientRect().toJSON()")[3]
        centre = (int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2))
        return Image.open(io.BytesIO(browser.screenshot())).convert("RGB").getpixel(centre)

    slide(browser, "wipe", 90)
    assert colour_at_centre() == (255, 0, 0)
    slide(browser, "wipe", 10)
    assert colour_at_centre() == (0, 0, 255)
    sizes = browser.each(".pane", "[node.clientWidth, node.clientHeight]")
    slide(browser, "zoom", 2)
    assert browser.each(".pane", "Math.round(node.scrollWidth / node.clientWidth)") == [4] * 4
    assert browser.each(".pane", "[node.clientWidth, node.clientHeight]") == sizes


def test_dragging_one_picture_pans_all(browser, page):
    browser.open(page)
    browser.each(".viewer", "node.scrollIntoView()")
    slide(browser, "zoom", 2)
    before = browser.each(".pane", "node.scrollLeft")
    box = browser.each(".pane", "node.getBoundingClientRect().toJSON()")[0]
    for kind, x, buttons in [
        ("mouseMoved", 90, 0),
        ("mousePressed", 90, 1),
        ("mouseMoved", 50, 1),
        ("mouseReleased", 50, 0),
    ]:
        browser.call(
            "Input.dispatchMouseEvent",
            type=kind,
            x=box["x"] + x,
            y=box["y"] + 50,
            button="left" if buttons or x == 50 else "none",
            buttons=buttons,
        )
    assert browser.each(".pane", "node.scrollLeft") == pytest.approx([left + 40 for left in before], abs=2)


def test_page_shows_attributes_cycle_stacks_sweep_and_history(browser, page):
    browser.open(page)
    assert browser.each("tr:has(.wrong) td") == ["upsample", "height_scale", "double", "1.5", "2.25"]
    assert browser.each(".cycle title") == ["inference 0", "inference 1", "the GIL", "a mutex in cache_get"]
    assert browser.each(".cycle .label") == ["waits for", "held by"] * 2
    assert browser.each(".stack", "node.open") == [True, False]
    assert "dlpack_delete" in browser.each(".frame.culprit")[0]
    assert browser.each(".boring > summary") == ["5 more in the interpreter"]
    assert browser.each("td .chip") == ["wrong-answer", "exception", "recovered"]
    assert browser.each(".finding.failed .plot title")[1] == "2026-01-04 abc: 10 of 20, 30% to 70%"
    clean, half, quarter = browser.each(".finding.failed .plot circle", "node.cy.baseVal.value")
    assert quarter == pytest.approx((clean + half) / 2)
    assert half < clean


@pytest.mark.parametrize(("text", "width"), [(None, 1280), (HOSTILE, 360)], ids=["plain", "hostile"])
def test_race_shows_its_threads_side_by_side_in_time(browser, gilroy, tmp_path, text, width):
    browser.open(page_of(gilroy, store(tmp_path / "run", racing(text))), width=width)
    browser.each("details", "node.open = true")
    assert browser.each(".lane") == [f"{text or 'inference thread'} {thread}" for thread in (0, 1)]
    assert browser.each(".access .chip") == ["1. writes", "2. writes", "3. reads"]
    assert browser.each(".access code") == [text or "xsave"] * 3
    write, other, held, read, then = [
        browser.each(selector, "node.getBoundingClientRect().toJSON()")[at]
        for selector, at in [(".access", 0), (".access", 1), (".held", 0), (".access", 2), (".then", 0)]
    ]
    assert write["left"] == read["left"] < held["right"] < other["left"]
    assert write["bottom"] <= held["top"] <= other["top"] < other["bottom"] <= read["top"] < then["top"]
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.problems() == []


def test_copy_button_copies_the_command(browser, page, tmp_path):
    browser.open(page)
    browser.evaluate("navigator.clipboard.writeText = async (text) => { window.copied = text }")
    browser.evaluate("document.querySelector('.command button').click()")
    assert browser.evaluate("window.copied") == f"gilroy replay {tmp_path}/run/findings/aaaaaaaa"
    assert browser.each(".command button")[0] == "Copied"


def test_markup_control_characters_and_invalid_utf8_stay_text(browser, gilroy, tmp_path):
    folder = store(tmp_path / "run-\udcff", *every_kind(HOSTILE + "\x1b\u202e"))
    browser.open(page_of(gilroy, folder), width=360)
    browser.each("details", "node.open = true")
    shown = HOSTILE + "\\x1b\\u202e"
    for selector in ("h2", "h3", ".finding .note", "pre", "td.wrong", ".frame.culprit :nth-child(2)"):
        assert set(browser.each(selector)) == {shown}, selector
    assert browser.each(".facts .mono")[0] == shown
    assert "run-\\xff/findings" in browser.each(".command code")[0]
    assert browser.each("img:not([src^='data:'])") == []
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    assert browser.problems() == []


def test_without_scripts_the_page_is_the_terminal_view(browser, page):
    browser.open(page, scripts=False)
    assert "dlpack_delete crashes\n    culprit" in browser.evaluate("document.body.innerText")


def damage(value, chance):
    """Drops some members, and gives others a value of the wrong type."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        if key in ("findings", "sweeps") or chance.random() > 0.15:
            for inner in value[key] if key in ("findings", "sweeps") else [value[key]]:
                damage(inner, chance)
        elif isinstance(value, dict) and (
            chance.random() < 0.5 or key in ("trials", "steps", "hits", "folder")
        ):
            del value[key]
        else:
            value[key] = copy.copy(chance.choice([None, 3, "a b", [], [None, 1], {}, True]))


def test_missing_and_mistyped_fields_break_nothing(browser, gilroy, tmp_path):
    folder, chance = store(tmp_path / "run", *every_kind()), random.Random(1)
    scenarios = [one for _ in range(40) for one in json.loads(json.dumps([*every_kind(), racing()]))]
    for one in scenarios:
        damage(one, chance)
    (folder / "summary.json").write_text(json.dumps({"format": 1, "scenarios": scenarios}))
    browser.open(page_of(gilroy, folder))
    assert browser.problems() == []
    assert len(browser.each(".scenario", "0")) == len(scenarios)


def test_leak_is_drawn_as_it_grows(browser, gilroy, with_leaks):
    run = with_leaks("leaks.loses_block(1024)", audit="steps", fail_on="leak")
    browser.open(page_of(gilroy, run.folder))
    heights = browser.each(".growth circle", "node.cy.baseVal.value")
    assert heights == [112, 87, 62, 37, 12]
    assert browser.each(".growth title")[0] == f"step {run.findings[0]['leak']['steps'][0]}: 0 KiB"
    assert browser.problems() == []
