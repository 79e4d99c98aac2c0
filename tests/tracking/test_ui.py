"""`attnmt ui`, and what a user sees there in a real browser."""

import re
import shutil
import socket
import subprocess

import pytest
import requests
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright

from attnmt.cli import main
from attnmt.tracking.champion import Champion
from attnmt.tracking.registry import resolve

NAME = "attnmt-es-en"


def test_a_taken_port_is_named(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match=f"cannot listen on port {port}"):
            main(["ui", "--port", str(port)])


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(60_000)
        page.route("**/assistant/**", lambda route: route.abort())  # It looks for chat services.
        yield page


@pytest.mark.slow
def test_a_dozen_runs_at_a_glance(retrain, project, store, server, page, stub_pyfunc):
    Figure().savefig(project / "reports/evaluation/curves.png")
    retrain({}, 54.1)
    retrain({"model.width": 256}, 56.9, derived={"learning_rate": 0.009})
    for seed in range(2, 12):
        retrain({"train.seed": seed}, 40 + seed)
    Champion(store, NAME).promote(2, "promoted against version 1: significantly better.")
    server.start("attnmt", "ui", stdout=subprocess.PIPE, text=True)
    runs_link, model_link = (server.process.stdout.readline().split()[-1] for _ in range(2))

    page.goto(runs_link)
    best = page.locator(".ag-row[row-index='0']")
    for text in ("width=256 |", "56.9", "@champion v2: against v1: significantly better."):
        expect(best.get_by_text(text)).to_be_in_viewport(ratio=0.6)
    expect(page.get_by_text("seed=2 |")).to_be_in_viewport()

    for row in (0, 1):
        page.locator(f".ag-row[row-index='{row}'] .ag-checkbox-input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_role("link", name="Model registry")).to_be_visible()  # Not GenAI's menu.
    page.get_by_text("Show diff only").first.click()
    params = page.locator("th").filter(has_text=re.compile(r"^(model|train|tokenize)\."))
    expect(params).to_have_text(["model.width"])
    page.get_by_text("curves.png").click()
    pictures = page.locator(".CompareRunView img[src^='blob:']:visible")
    expect(pictures).to_have_count(2)
    left, right = (picture.bounding_box() for picture in pictures.all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]

    page.goto(model_link)
    expect(page.get_by_text("The champion is version 2:")).to_be_in_viewport()
    expect(page.get_by_text("only copies a version")).to_be_in_viewport()

    page.goto(f"{server.url}/#/models/{NAME}/versions/2")
    expect(page.get_by_text("es→en, BLEU 56.9, beam 5", exact=True)).to_be_in_viewport()
    page.get_by_role("button", name="Promote model").click()
    page.get_by_role("dialog").get_by_role("combobox").click()
    page.locator(f"[title='{NAME}']").last.click()
    page.get_by_role("button", name="Promote", exact=True).click()
    expect(page.get_by_text("which has its card")).to_be_visible()
    assert not [key for key in store.client.get_model_version(NAME, "13").tags if "decision" in key]

    alias = {"name": NAME, "alias": "champion", "version": "3"}
    requests.post(f"{server.url}/ajax-api/2.0/mlflow/registered-models/alias", json=alias)
    server.stop()
    store.database.unlink()
    assert resolve("@champion").version == 3
