"""The server's page, in headless Chromium."""

from contextlib import contextmanager

from playwright.sync_api import expect

import paddle_lite
from programs import DECODER, TINY, Server, generate

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@contextmanager
def page_of(browser, model, *flags, **options):
    """It checks that the page has no error, and loads nothing from elsewhere."""
    with Server(model, *flags, **options) as server, browser.new_page() as page:
        errors, urls = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(server.url)
        yield page
        assert errors == [] and all(url.startswith(server.url) for url in urls)
        expect(page.locator("img")).to_have_count(0)


def test_a_label_stays_text_behind_an_api_key(browser, classifier):
    with page_of(browser, classifier, env={"PADDLE_LITE_API_KEY": "sesame"}) as page:
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        page.get_by_label("text", exact=True).fill("I lost my card")
        page.get_by_role("button").click()
        expect(page.get_by_role("cell").first).to_have_text(MARKUP)


def test_a_chat_streams_and_a_message_stays_text(browser):
    [answer] = generate(DECODER, "--chat", f"--prompt={MARKUP}", "--max_length=512")["texts"]
    with page_of(browser, DECODER) as page:
        page.get_by_label("Message").fill(MARKUP)
        page.get_by_role("button").click()
        expect(page.locator("#answer p")).to_have_text([MARKUP, answer])


def test_an_image_is_uploaded(browser):
    with page_of(browser, TINY / "vit") as page:
        page.get_by_label("image").set_input_files(TINY / "0.png")
        page.get_by_role("button", name="Run").click()
        expect(page.get_by_role("row")).to_have_count(3)


def test_a_store_has_a_search_box_and_its_hits_stay_text(browser, tmp_path):
    model = TINY / "bert_sentences"
    document = {"id": MARKUP, "title": MARKUP, "text": "\U0001f408 <img> cats"}
    paddle_lite.load(model).store(tmp_path / "docs.db").add(document)
    with page_of(browser, model, f"--index={tmp_path}/docs.db") as page:
        page.get_by_role("searchbox").fill("cat")
        page.keyboard.press("Enter")
        expect(page.locator("article p")).to_have_text(document["text"])
        expect(page.locator("mark")).to_have_text("cats")


def test_a_refusal_is_shown(browser, table_model):
    with page_of(browser, table_model) as page:
        page.get_by_label("width").fill(MARKUP)
        page.get_by_role("button").click()
        expect(page.locator(".error")).to_contain_text(MARKUP)
