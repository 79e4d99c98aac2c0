"""The page and the API docs, in a real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from attnmt.serving.follower import Follower

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page. Afterwards: no script failed, and nothing was asked of another server."""
    faults, pages = [], []

    def open_page(client, path="/", screen=LAPTOP):
        def refuse(route):
            faults.append(route.request.url)
            route.abort()

        page = browser.new_page(**screen)
        page.route(lambda url: not url.startswith(f"{client.url}/"), refuse)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security" in line.text and faults.append(line.text))
        page.goto(client.url + path)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def lit(page, scope):
    """The positions of the words that are fully highlighted."""
    weights = page.locator(f"th[scope={scope}]").evaluate_all(
        "words => words.map(word => word.style.getPropertyValue('--mark-weight'))"
    )
    return [position for position, weight in enumerate(weights) if weight == "1"]


def test_typing_shows_translation_alternatives_alignment_and_version(visit, client, sentences):
    sentence = max(sentences, key=len)
    answer = client.ask(sentence, "/explain", alternatives=4).json()
    best, second, *_ = answer["translations"]
    page = visit(client)
    page.fill("#text", sentence)
    expect(page.locator("#translation")).to_have_text(best["text"])
    expect(page.locator("#model")).to_have_text(answer["model"])
    expect(page.locator("th[scope=col]")).to_have_text(best["attention"]["source"])

    for row, weights in enumerate(best["attention"]["weights"]):
        page.locator("th[scope=row]").nth(row).hover()
        assert (lit(page, "row"), lit(page, "col")) == ([row], [weights.index(max(weights))])
    page.hover("h1")
    assert lit(page, "col") == []

    page.locator("#alternatives button").nth(1).click()
    expect(page.locator("#translation")).to_have_text(second["text"])
    expect(page.locator("th[scope=row]")).to_have_text(second["attention"]["target"])

    page.fill("#text", "")
    expect(page.locator("#attention")).to_be_hidden()


def test_typed_markup_stays_text(visit, client, translator):
    typed = "<b>Hola</b> <img src=x onerror=\"document.title='run'\">"
    page = visit(client)
    page.fill("#text", typed)
    expect(page.locator("#translation")).to_have_text(translator.translate(typed))
    page.locator("th[scope=col]").first.hover()
    expect(page.locator("#reading")).to_contain_text("<b>")
    assert page.locator("main img, main b").count() == 0
    assert page.title() == "attnmt"


def test_on_a_phone_a_paragraph_fits_and_a_tap_highlights(visit, client, sentences):
    page = visit(client, screen=PHONE)
    page.fill("#text", " ".join(sentences[:6]) + " https://example.org/" + "a" * 80)
    page.locator("th[scope=row]").first.tap()
    assert lit(page, "row") == [0]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_the_page_asks_for_the_key(visit, serve, tiny_model, translator, sentences):
    page = visit(serve(Follower(str(tiny_model)), "open sesame"))
    page.fill("#text", sentences[0])
    expect(page.locator("#notice")).to_contain_text("needs an API key")
    page.fill("#key", "open sesame")
    expect(page.locator("#translation")).to_have_text(translator.translate(sentences[0]))
    expect(page.locator("#notice")).to_be_hidden()


def test_the_api_docs_work_offline(visit, client):
    page = visit(client, "/docs")
    page.locator(".opblock-summary", has_text="/translate").click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/translate") as response:
        page.get_by_role("button", name="Execute").click()
    assert "translatedText" in response.value.json()
