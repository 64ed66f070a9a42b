"""Both front ends in a real browser, as a user meets them."""

import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from priorrec.training.record import Run
from priorrec_workbench.jobs import Job
from priorrec_workbench.testing import Visitor, chromium, find_chromium, served

pytestmark = pytest.mark.skipif(not find_chromium(), reason="browser tests need Chromium on the path")
# marimo's plot element asks for this script, and draws without it.
OPTIONAL_SCRIPT = "mathjax"


@pytest.fixture(scope="module")
def browser():
    with chromium() as context:
        yield context


@pytest.fixture(scope="module", params=["app", "jupyter"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(folder))
        with served(folder, *(["--jupyter"] if request.param == "jupyter" else [])) as address:
            patch.undo()
            yield address, folder / "priorrec-work"
    for record in folder.glob("priorrec-work/runs/*/job.json"):
        Job(record.parent).stop()
    assert not list(folder.glob("priorrec-uploads-*")), "uploads outlived the server"


@pytest.fixture
def visitor(browser, site):
    visitor = Visitor(browser.new_page(), site[0])
    yield visitor
    visitor.page.close()
    assert [url for url in visitor.foreign_requests if OPTIONAL_SCRIPT not in url] == []


def test_without_the_token_there_is_only_a_login_page(site):
    home = "/".join(site[0].split("/")[:3])
    assert home.startswith("http://127.0.0.1:")
    with urllib.request.urlopen(site[0].rpartition("token=")[0] + "token=wrong") as response:
        assert "/login" in response.url
    with pytest.raises(urllib.error.HTTPError, match=r"40[13]"):
        urllib.request.urlopen(f"{home}/api/status")


def test_an_upload_gives_recommendations_even_after_a_bad_file(visitor, shop, hostile_title, tmp_path):
    visitor.open("recommend")
    (tmp_path / "notes.csv").write_text("colour,size\nred,3\nblue,4\n")
    visitor.upload("upload", tmp_path / "notes.csv")
    expect(visitor.page.locator(".wb-error")).to_contain_text("colour")

    visitor.upload("upload", shop)
    expect(visitor.tile("Users")).to_have_text("200")
    expect(visitor.page.locator("td.wb-strong").first).to_have_text(hostile_title)
    expect(visitor.page.locator(".gtitle").first).to_contain_text("<img src=x")
    expect(visitor.page.locator(".wb-error")).to_have_count(0)
    assert visitor.page.evaluate("window.hacked") is None

    visitor.press("export")
    with visitor.page.expect_download() as download:
        visitor.control("download").get_by_text("Download the CSV").click()
    lines = download.value.path().read_text().splitlines()
    assert len(lines) == 1 + 200 * 10
    assert lines[1].startswith(f"c0,{hostile_title},")


def test_alpha_and_gamma_move_the_statistics(visitor):
    visitor.open("prior")
    head, curve = visitor.tile("Head fraction"), visitor.page.locator(".js-line").first
    for key, share, direction in (("hdcsbm-degree_exponent", 0.1, 1), ("hdcsbm-follow", 0.05, -1)):
        before, drawn = head.inner_text(), curve.get_attribute("d")
        visitor.slide(key, share)
        expect(head).not_to_have_text(before)
        expect(curve).not_to_have_attribute("d", drawn)
        assert direction * (float(head.inner_text()) - float(before)) > 0


def test_the_mask_grows_with_k(visitor):
    visitor.open("attention")
    title = visitor.page.locator(".gtitle").first
    expect(title).to_have_text("The mask of 35 tokens")
    visitor.slide("k", 0.5)
    expect(title).to_have_text("The mask of 59 tokens")
    expect(visitor.page.locator(".annotation-text", has_text="Example 4").first).to_be_visible()
    visitor.page.locator(".nsewdrag").first.hover(position={"x": 300, "y": 20}, force=True)
    expect(visitor.page.locator(".hovertext").first).to_contain_text("no token sees a later block")


def test_pretraining_starts_stops_and_resumes(visitor, site):
    visitor.open("pretrain")
    visitor.type("steps", "1000000")
    expect(visitor.tile("Steps")).to_have_text("1,000,000")
    visitor.press("start")
    expect(visitor.tile("Step")).to_be_visible()
    visitor.press("stop")
    expect(visitor.tile("Status")).to_have_text("Stopped")
    run, shown = Run.at(site[1] / "runs" / "mpt-1"), visitor.tile("Step").inner_text()
    first_part = run.curve

    visitor.press("resume")
    expect(visitor.tile("Step")).not_to_have_text(shown)
    visitor.open("pretrain")  # A reopened page finds the job.
    expect(visitor.tile("Status")).to_have_text("Running")
    visitor.press("stop")
    expect(visitor.tile("Status")).to_have_text("Stopped")
    assert len(run.curve) > len(first_part)
    assert run.curve[: len(first_part)] == first_part
    assert [path.name for path in run.folder.parent.iterdir()] == ["mpt-1"]


def test_the_editor_opens_live_copies_and_keeps_the_users_own(browser, tmp_path):
    mine = tmp_path / "priorrec-work" / "graphs.py"
    mine.parent.mkdir()
    mine.write_text("# mine")
    with served(tmp_path, "--edit") as address:
        visitor = Visitor(browser.new_page(), address)
        visitor.open("prior")
        expect(visitor.page.get_by_text("γ = 5.0: head fraction")).to_be_attached()
        before = visitor.tile("Head fraction").inner_text()
        visitor.slide("hdcsbm-degree_exponent", 0.9)
        expect(visitor.tile("Head fraction")).not_to_have_text(before)
        visitor.page.close()
    assert mine.read_text() == "# mine"
