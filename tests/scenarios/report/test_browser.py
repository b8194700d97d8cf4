"""The page in real Chromium, offline. These take the `data` fixture, so only the full suite runs them."""

import json
import re

import pytest
from playwright.sync_api import expect

from benchmarks.report.browser import chromium
from exgate.agent.explain.sources import explain_trace
from exgate.agent.trace.reading import read_trace
from exgate.scenarios.report.building import write_report
from exgate.scenarios.sweeps.folder import read_summary
from tests.scenarios.replay.walker import Eyes, Walker, save_a_question

MARKUP = "<img src=x onerror=alert(1)></script>"


@pytest.fixture(scope="module")
def browser(data):
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a folder's report. A script's error, a dialog or a request for anything else fails the test."""
    page, troubles = browser.new_page(offline=True, viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", troubles.append)
    page.on("dialog", troubles.append)
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.url.endswith("report.html") or troubles.append(request.url))

    def visit(folder, address=""):
        page.goto(write_report(folder).path.resolve().as_uri() + address)
        expect(page.locator("h1")).to_be_visible(timeout=60_000)
        return page

    yield visit
    page.close()
    assert troubles == []


def expect_tick(page, count):
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", str(count))


def test_the_keyboard_alone_reaches_a_report_and_the_explainers_tree_for_it(visit, tmp_path):
    page = visit(Walker().walk(12).save(tmp_path))
    (report,) = [
        one["tick"] for one in read_trace(tmp_path) if any(deed["name"] == "report" for deed in one.get("deeds", ()))
    ]
    for key, count in [("End", 12), ("ArrowLeft", 11), ("Shift+ArrowLeft", 1), ("n", report)]:
        page.keyboard.press(key)
        expect_tick(page, count)
    shown = page.locator("#why .row").all_inner_texts()
    told = [
        reason.text.removesuffix(" (as above)") for reason in explain_trace(tmp_path).why("act", report, name="report")
    ]
    assert shown[:5] == told[:5]
    expect(page.locator("#camera .box")).to_have_text("dog")
    assert page.locator("#camera img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 8

    page.keyboard.press("m")
    page.keyboard.type("belief p2 ")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#why .row").first).to_contain_text("belief: {place: p2")
    page.keyboard.press("Escape")
    expect(page.locator("#why .row").first).to_contain_text("act: {name: report")

    page.get_by_role("slider").press(" ")
    expect_tick(page, 12)
    expect(page).to_have_url(re.compile("#tick=12$"))
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_labels_and_rule_names_stay_text(visit, tmp_path):
    rule = {
        "name": f"rule {MARKUP}",
        "when": [{"percept": {"status": "seen"}}],
        "then": [{"add": {"act": {"name": MARKUP}}}],
    }
    walker = Walker(json.dumps({"include": ["agent/search"], "rules": [rule]}), Eyes(MARKUP), find="__proto__")
    walker.records[0]["scenario"] = MARKUP
    ticks = walker.walk(6).records[1:]
    page = visit(walker.save(tmp_path), f"#tick={next(one['tick'] for one in ticks if one['percepts'][0]['label'])}")
    for place in ("h1", "#percepts", "#camera", "#memory", "#why"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    page.locator("#happened .rule", has_text=f"rule {MARKUP}").click()
    page.locator("#why button.link.quiet").first.click()
    expect(page.locator("#why pre:visible")).to_contain_text(MARKUP)
    expect(page.locator("#legend")).to_have_text("__proto__")
    assert (page.locator("img[src=x]").count(), page.title()) == (0, f"{MARKUP} · exgate")


def test_a_sweep_shows_its_intervals_and_leads_to_its_worst_run_also_on_a_phone(visit, exgate, small):
    scenario = small("expect: [eventually: {world.found: {count: 1}}]")
    exgate("sweep", scenario, "--seeds", 3, "--vary", "max_ticks=2,30", "--workers", 1, "--out", "sweep")
    page = visit("sweep")
    summary = read_summary("sweep")
    ticks = page.locator(".measures .card", has=page.get_by_role("heading", name="Ticks", exact=True))
    expect(ticks.locator(".estimate")).to_have_count(3)
    mean = float(ticks.locator(".amount b").nth(1).inner_text())
    assert mean == pytest.approx(summary["variants"][1]["measures"]["ticks"]["value"], abs=0.5)

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".worst a").first.press("Enter")
    expect_tick(page, summary["worst"][0]["tick"])
    expect(page.locator(".verdicts .bad")).to_contain_text("eventually world.found")
    expect(page.locator("#map .robot")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Sweep").click()
    expect(page.get_by_role("heading", name="Worst runs")).to_be_visible()


def test_a_search_shows_its_attention(visit, exgate, data, tmp_path):
    exgate(
        "run", "lookout", "--set", f"world.pictures={data / 'cifar10.npz'}", "--set", "max_ticks=2", "--out", tmp_path
    )
    page = visit(tmp_path)
    glimpses = list(read_trace(tmp_path))[1]["calls"][0]["search"]["glimpses"]
    expect(page.locator("#camera .glimpse")).to_have_count(len(glimpses))
    expect(page.locator("#camera .shade")).to_be_visible()
    page.get_by_label("Show attention").uncheck()
    expect(page.locator("#camera .shade")).to_have_count(0)


def test_an_answer_is_shown_with_the_frame_that_it_is_about(visit, tmp_path):
    page = visit(save_a_question(tmp_path))
    expect(page.locator("#camera .shade")).to_be_visible()
    page.locator("#percepts button", has_text="who a dog").click()
    expect(page.locator("#why")).to_contain_text("added by wonder in tick 1")


def test_gates_are_drawn_in_either_theme(visit, exgate, data, tmp_path):
    pictures = f"world.pictures={data / 'cifar10.npz'}"
    exgate("run", "photo-search", "--set", pictures, "--set", "max_ticks=2", "--out", tmp_path)
    page = visit(tmp_path)
    expect(page.locator("#gates .caption")).to_contain_text(re.compile(r"The gates of \w+ raise [1-9]"))
    light = page.locator("#gates canvas").evaluate("canvas => canvas.toDataURL()")
    page.get_by_role("button", name="Light or dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")
    page.keyboard.press("ArrowRight")
    expect_tick(page, 2)
    assert page.locator("#gates canvas").evaluate("canvas => canvas.toDataURL()") != light


def test_ten_thousand_ticks_make_no_more_elements_than_a_few(visit, tmp_path):
    page = visit(Walker("include: [agent]", places=0).walk(10_000).save(tmp_path), "#tick=5")
    few = page.locator("*").count()
    slider = page.get_by_role("slider")
    slider.click(position={"x": slider.bounding_box()["width"] / 2, "y": 10})
    expect(slider).to_have_attribute("aria-valuenow", re.compile(r"^(499|500)\d$"))
    page.keyboard.press("End")
    expect(page.locator("#memory")).to_contain_text("count: 10000")
    assert page.locator("*").count() == few
