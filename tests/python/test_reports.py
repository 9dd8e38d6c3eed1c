"""Each task's report, in headless Chromium."""

import csv
import json
import math
import random

import pytest
from playwright.sync_api import expect

from programs import DECODER, EXAMPLES, trainer

MARKUP = "<img/src=x/onerror=alert(1)>"


def table(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def classes(folder):
    draw = random.Random(1)
    kinds = [draw.choice([MARKUP, "cat", "dog"]) for _ in range(120)]
    rows = [(f"{draw.choice([kind, kind, 'cat'])} word{i}", kind) for i, kind in enumerate(kinds)]
    return table(folder / "rows.csv", ["text", "category"], rows)


def numbers(folder):
    draw = random.Random(1)
    rows = [(x := draw.random(), y := draw.random(), 3 * x + y * y) for _ in range(200)]
    return table(folder / "rows.csv", ["x", MARKUP, "price"], rows)


def series(folder):
    rows = [(step, MARKUP, 10 + math.sin(step / 2) + step % 3) for step in range(200)]
    return table(folder / "rows.csv", ["time", "series", "value"], rows)


def words(folder):
    lines = [f"Ada B-{MARKUP}\nsaw O\nn{i} O\nOslo B-LOC\n\n" for i in range(40)]
    (folder / "rows.conll").write_text("".join(lines))
    return folder / "rows.conll"


def pairs(folder):
    rows = [(f"user{i % 40}", f"item{i % 40 // 4 + i // 40}") for i in range(200)]
    return table(folder / "rows.csv", ["user", "item"], rows)


def chats(folder):
    record = json.dumps({"name": MARKUP, MARKUP: "mat"})
    return table(folder / "rows.csv", ["prompt", "completion"], [(MARKUP, record), ("cat", "{}")])


def example(name):
    return f"--config={EXAMPLES / name}.prototxt"


TASKS = {
    "classify": (
        classes,
        [example("text_classifier"), "--num_passes=4"],
        ["Classes", "Calibration", "Accuracy against the share answered", "Worst rows"],
    ),
    "regress": (numbers, ["--target=price", "--num_passes=3"], ["Estimates", "Worst rows"]),
    "forecast": (
        series,
        ["--target=value", "--horizon=4", "--num_passes=2"],
        ["Forecasts", "Error by horizon"],
    ),
    "tag": (words, [example("token_tagger"), "--num_passes=3"], ["Types of spans", "Calibration"]),
    "search": (pairs, [example("recommender")], ["Places"]),
    "generate": (
        chats,
        [example("finetune_chat"), f"--pretrained={DECODER}"],
        ["Fields", "Worst answers"],
    ),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_report_shows_its_verdict_and_keeps_text_as_text(browser, tmp_path, task):
    write_rows, flags, sections = TASKS[task]
    rows, model = write_rows(tmp_path), tmp_path / "run/model.safetensors"
    trainer("train", f"--train_data={rows}", f"--save_dir={model.parent}", *flags)
    report = tmp_path / "report.html"
    [result] = trainer(
        "test",
        *(f"--model={model}", f"--baseline={model}", f"--test_data={rows}"),
        *(f"--report={report}", "--json"),
    )
    with browser.new_page(viewport={"width": 1100, "height": 800}) as page:
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto(report.as_uri())
        assert urls == [report.as_uri()]
        expect(page.locator("img, script")).to_have_count(0)
        expect(page.locator(".verdict").first).to_contain_text(f"{result['verdict']['value']:.4f}")
        expect(page.locator(".verdict").last).to_contain_text("within noise")
        expect(page.get_by_role("columnheader", name="baseline", exact=True)).to_be_visible()
        for section in sections:
            expect(page.get_by_role("heading", name=section, exact=True)).to_be_visible()
        for chart in page.locator("svg").all():
            assert chart.bounding_box()["height"] > 100
        assert page.evaluate("document.documentElement.scrollWidth") <= 1100
        assert task == "search" or MARKUP in page.locator("body").text_content()
