"""The console's files at /app."""

import os
import shutil

import pytest

from tests.gateway.browser import ask

INDEX, SCRIPT = "<!doctype html><title>Console</title>", "console.log('olá');" * 50


@pytest.fixture
def folder(replica):
    folder = replica.console_folder
    (folder / "assets").mkdir(parents=True)
    (folder / "assets/index-abc123.js").write_text(SCRIPT, encoding="utf-8")
    (folder / "icon.svg").write_text("<svg/>")
    (folder / "index.html").write_text(INDEX)
    yield folder
    shutil.rmtree(folder)


async def test_every_page_of_the_console_is_its_index_which_is_never_reused_unchecked(replica, folder):
    root = await ask(replica, "GET /")
    assert (root.status, root.headers["Location"]) == (307, "/app")
    for path in ("/app", "/app/", "/app/index.html", "/app/inbox/7?view=mine"):
        page = await ask(replica, f"GET {path}")
        assert (page.status, page.json, page.headers["Cache-Control"]) == (200, INDEX, "no-cache")
        assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    icon = await ask(replica, "GET /app/icon.svg")
    assert (icon.headers["Content-Type"], icon.headers["Cache-Control"]) == ("image/svg+xml", "no-cache")

    (folder / "index.html").write_text("rebuilt")
    os.utime(folder / "index.html", (1, 1))
    assert (await ask(replica, "GET /app")).json == "rebuilt"


async def test_a_hashed_asset_is_kept_for_good_and_gzipped_for_those_who_take_it(replica, folder):
    for accepted, encoding in [("br, gzip", "gzip"), ("gzip;q=0.5", "gzip"), ("gzip;q=0", None), ("identity", None)]:
        asset = await ask(replica, "GET /app/assets/index-abc123.js", Accept_Encoding=accepted)
        assert (asset.json, asset.headers.get("Content-Encoding")) == (SCRIPT, encoding)
        assert asset.headers["Cache-Control"] == "public, max-age=31536000, immutable"
        assert asset.headers["Content-Type"] == "text/javascript; charset=utf-8"
        assert asset.headers["Vary"] == "Accept-Encoding"
    # The index in its place would be cached as a script.
    gone = await ask(replica, "GET /app/assets/index-old.js")
    assert (gone.error, gone.headers.get("Cache-Control")) == ((404, "not_found"), None)


async def test_no_path_leads_out_of_the_folder(replica, folder):
    outside = folder.parent / "outside.txt"
    outside.write_text("private")
    (folder / "link.txt").symlink_to(outside)
    (folder / ".sources").write_text("private")
    for path in ("../outside.txt", "%2e%2e%2foutside.txt", "assets/../../outside.txt", outside, "link.txt", ".sources"):
        answer = await ask(replica, f"GET /app/{path}")
        assert answer.status == 404 or answer.json == INDEX, path


async def test_without_a_built_console_its_address_says_what_to_install(replica):
    page = await ask(replica, "GET /app/inbox")
    assert (page.status, page.headers["Cache-Control"]) == (503, "no-store")
    assert "Install Node.js" in page.json
