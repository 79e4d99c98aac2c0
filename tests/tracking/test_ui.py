import shutil
import socket
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from attnmt.cli import main


def test_a_taken_port_is_named(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SystemExit, match=f"cannot listen on port {port}"):
            main(["ui", "--port", str(port)])


@pytest.mark.slow
def test_the_link_opens_on_the_runs_and_a_version_shows_its_card(train, register, server, all_runs):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium or google-chrome on PATH")
    train()
    register()
    server.start("attnmt", "ui", stdout=subprocess.PIPE, text=True)
    link = server.process.stdout.readline().split()[-1]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(link)
        expect(page.get_by_text(all_runs()[0].info.run_name)).to_be_visible()
        page.goto(f"{server.url}/#/models/attnmt-es-en/versions/1")
        expect(page.get_by_text("Known limits")).to_be_visible()
        page.get_by_text("Tags", exact=True).click()
        expect(page.get_by_text("made champion as the first version")).to_be_visible()
