"""The page and the API docs, in a real Chromium."""

import shutil
import signal
from dataclasses import replace
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from attnmt.model.bundle import Bundle
from attnmt.serving import limits
from attnmt.serving.follower import Follower

LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 320, "height": 740}, "is_mobile": True, "has_touch": True}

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

        page = browser.new_page(**screen, permissions=["clipboard-read", "clipboard-write"])
        page.route(lambda url: not url.startswith(f"{client.url}/"), refuse)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security" in line.text and faults.append(line.text))
        page.clock.install()  # It runs as usual, and a test can skip a wait.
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
    typed = "Veo `<b>` y <b>Hola</b> <img src=x onerror=\"document.title='run'\">"
    page = visit(client)
    page.fill("#text", typed)
    expect(page.locator("#translation")).to_have_text(translator.translate(typed))
    expect(page.locator("#picked")).to_contain_text("<b>Hola</b>")
    page.locator("th[scope=col]", has_text="<b>").hover()
    expect(page.locator("#reading")).to_contain_text("<b>")
    assert page.locator("main img, main b").count() == 0
    assert page.title() == "attnmt"


def test_a_long_text_by_keyboard_alone(visit, client, translator, sentences):
    text = "\n\n".join([" ".join(sentences[:8])] * 12)
    assert len(text) > limits.MAX_EXPLAINED_CHARACTERS
    best, second, *_ = client.ask(sentences[2], "/explain", alternatives=4).json()["translations"]
    page = visit(client)
    expect(page.locator("#model")).to_be_visible()
    page.keyboard.insert_text(text)
    expect(page.locator("#status")).to_contain_text("96 sentences")
    assert page.text_content("#translation") == translator.translate(text)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight")  # Past Copy and Download.
    expect(page.locator("#picked")).to_have_text(sentences[2])
    expect(page.locator("th[scope=col]")).to_have_text(best["attention"]["source"])
    press("Tab", "ArrowDown", "Enter", "Tab", "Tab", "End")
    assert lit(page, "row") == [len(second["attention"]["target"]) - 1]

    edited = translator.translate(text).replace(best["text"], second["text"], 1)
    with page.expect_download() as download:
        press(*["Shift+Tab"] * 4, "Enter")
    assert download.value.path().read_text() == edited
    press("Shift+Tab", "Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == edited


def test_a_file_is_opened_translated_and_downloaded(visit, client, translator, sentences):
    subtitles = "1\n00:00:01,000 --> 00:00:02,000\n{}\n"
    page = visit(client)

    def open_file(name, content):
        with page.expect_file_chooser() as chooser:
            page.press("#open", "Enter")
        chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})

    open_file("<i>año.pdf", b"%PDF-1.7")
    expect(page.locator("#notice")).to_contain_text("PDF")
    expect(page.locator("#file-name")).to_have_text("<i>año.pdf")
    expect(page.locator("#download")).to_be_disabled()

    open_file("año 1.srt", subtitles.format(sentences[0]).encode())
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "año 1.en.srt"
    expected = subtitles.format(translator.translate(sentences[0]))
    assert download.value.path().read_text().strip() == expected.strip()
    expect(page.locator("#translation")).to_have_text(expected)
    expect(page.locator("#notice")).to_be_hidden()

    page.click("#close")
    page.keyboard.insert_text(f"{sentences[1].ljust(limits.MAX_CHARACTERS)}\n{sentences[2]}")
    expect(page.locator("#translation")).to_have_text(
        " ".join(translator.translate(sentences[1:3]))
    )


def test_on_a_phone_all_fits_and_a_tap_shows_the_aligned_word(visit, serve, tiny_model, sentences):
    client = serve(tiny_model)
    version = SimpleNamespace(name="attnmt-spanish-to-english-subtitles", version=12)
    client.followers[0].served = replace(client.followers[0].served, version=version)
    page = visit(client, screen=PHONE)
    clauses = ", ".join(sentence.strip("¿?.") for sentence in sentences[:4])
    page.fill("#text", f"{clauses} https://example.org/{'a' * 80}")
    page.locator("th[scope=row]").last.tap()
    [column] = lit(page, "col")
    word, box = (
        page.locator(x).bounding_box() for x in (f"th[scope=col] >> nth={column}", "#heatmap")
    )
    assert page.evaluate("heatmap.scrollLeft") > 0
    assert box["x"] < word["x"] < word["x"] + word["width"] <= box["x"] + box["width"] + 1
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    expect(page.locator("#model")).to_have_text(f"{version.name}/12")
    assert page.evaluate("model.scrollWidth <= model.clientWidth")


def test_detecting_and_swapping_languages(visit, serve, tiny_model, reverse_model, translator):
    page = visit(serve(tiny_model, reverse_model))
    page.select_option("#source", "auto")
    page.fill("#text", "Necesito la puerta barata.")
    expect(page.locator("#source option:checked")).to_have_text("Spanish (detected)")
    page.click("#swap")
    expect(page.locator("#text")).to_have_value(translator.translate("Necesito la puerta barata."))
    expect(page.locator("#target")).to_have_value("es")
    expect(page.locator("#model")).to_have_text(Bundle.open(reverse_model).id[:12])


def until(page, condition):
    """Let the page's polls come sooner, until `condition()` holds."""
    for _ in range(600):
        if condition():
            return
        page.clock.run_for(1000)
        page.wait_for_timeout(100)
    pytest.fail(page.inner_text("body"))


def test_it_recovers_from_a_restart_and_follows_a_new_model(
    visit, start_server, tiny_model, reverse_model, translator, sentences
):
    with start_server(tiny_model) as client:
        page, port = visit(client), client.base_url.port
        page.fill("#text", sentences[0])
        expect(page.locator("#translation")).to_have_text(translator.translate(sentences[0]))
    page.fill("#text", sentences[1])
    expect(page.locator("#notice")).to_contain_text("does not answer")
    expect(page.locator("#translation")).to_be_empty()
    with start_server(tiny_model, port=port) as client:
        until(page, lambda: page.inner_text("#translation") == translator.translate(sentences[1]))
        until(page, page.locator("#notice").is_hidden)
        promoted = client.followers[0].served = Follower(str(reverse_model)).served
        until(page, lambda: page.inner_text("#model") == promoted.label)
        expect(page.locator("#source")).to_have_value("en")


@pytest.mark.slow
def test_it_is_busy_while_the_server_is_paused(visit, serve_command, tiny_model, translator):
    client = serve_command("--model", str(tiny_model))
    page = visit(client)
    expect(page.locator("#model")).to_be_visible()
    client.process.send_signal(signal.SIGSTOP)
    try:
        page.fill("#text", "Vendo las camisas verdes.")
        expect(page.locator("#output[aria-busy=true] #status")).to_have_text("Translating…")
        until(page, lambda: "does not answer" in page.text_content("#notice"))
    finally:
        client.process.send_signal(signal.SIGCONT)
    until(page, page.locator("#notice").is_hidden)
    expect(page.locator("#translation")).to_have_text(
        translator.translate("Vendo las camisas verdes.")
    )
    expect(page.locator("#output")).to_have_attribute("aria-busy", "false")


def test_the_page_asks_for_the_key(visit, serve, tiny_model, translator, sentences):
    page = visit(serve(tiny_model, key="open sesame"))
    page.fill("#text", sentences[0])
    expect(page.locator("#notice")).to_contain_text("needs an API key")
    page.fill("#key", "open sesame")
    expect(page.locator("#translation")).to_have_text(translator.translate(sentences[0]))
    expect(page.locator("#notice")).to_be_hidden()


def test_the_api_docs_work_offline_and_take_the_key(visit, serve, tiny_model):
    page = visit(serve(tiny_model, key="open sesame"), "/docs")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill("open sesame")
    page.locator(".auth-container button.authorize").click()
    page.locator(".auth-container button.btn-done").click()
    page.locator('.opblock-summary-path[data-path="/translate"]').click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/translate") as response:
        page.get_by_role("button", name="Execute").click()
    assert "translatedText" in response.value.json()
