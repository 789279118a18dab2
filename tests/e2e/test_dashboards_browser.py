"""The host, status and admin pages in Chromium, with markup wherever users' text appears."""

import time

import pytest

from browser import browser  # noqa: F401
from budgeting import Fleet, feeder, run
from project import wait_until
from simhost import Gpu
from visitor import Visitor

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>\"'&amp;"
ESCAPED = MARKUP.replace("&", "&amp;").replace("<", "&lt;")  # as a client sends its description

# For each chart, the pixels that are coloured, which axes and labels are not.
COLOURED_PIXELS = """
return [...document.querySelectorAll('canvas')].map(canvas => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const {top} = Chart.getChart(canvas).chartArea;
    let count = 0;
    for (let i = 4 * canvas.width * Math.ceil(top); i < data.length; i += 4)
        count += data[i + 3] > 100 &&
                 Math.abs(data[i] - data[i + 2]) + Math.abs(data[i] - data[i + 1]) > 80;
    return count;
});
"""


@pytest.fixture(scope="module")
def admin(make_shared_project):
    project = make_shared_project(url_path="/dash/")
    admin = Visitor(project).sign_up(name=MARKUP, admin=True)
    fleet = Fleet(project, jobs=60)
    host = fleet.host(admin.key, name=ESCAPED, gpus=[Gpu(model=ESCAPED)], os_name=ESCAPED)
    run(host, feeder(0.6, starved=1.25), 25)
    run(host, feeder(0.6), 1, exit_status=3, stderr="</pre>" + MARKUP + "x" * 300)
    host.contact(cpu=1, gpu=1)
    wait_until(lambda: project.sql("SELECT 1 FROM batch_failure"))
    # Names like these get past no command, and so stand for a database that was edited.
    quoted = MARKUP.replace("'", "''")
    now = int(time.time())
    project.sql(
        f"UPDATE batch SET name = '{quoted}'; UPDATE submitter SET name = '{quoted}';"
        f"UPDATE app SET title = '{quoted}'; REPLACE INTO history VALUES " + ",".join(
            f"({step}, {(now // step - i) % 192}, 1, {now - i * step}, {34 + i * 9}, "
            f"{1 + i % 7}, {max(0, 25 - i // 6)}, 0, {i % 5})"
            for step in (60, 900) for i in range(1, 150)))
    project.add_app()
    project.kill("web", wait=True)
    return admin


@pytest.mark.parametrize("path, charts, markups", [
    ("hosts/1", 2, 5), ("status", 1, 1), ("admin", 4, 0), ("admin/batches", 0, 2),
    ("admin/failures", 0, 1), ("admin/share", 1, 1), ("admin/gpus", 1, 0), ("admin/gpus/1", 1, 1)])
def test_page(admin, browser, path, charts, markups):  # noqa: F811
    wait_until(lambda: admin.get(path).status == 200)
    browser.become(admin)
    browser.check_page(path)
    assert browser.find("main").text.count(MARKUP) == markups
    assert not browser.find_all("img")
    pixels = browser.run(COLOURED_PIXELS)
    assert len(pixels) == charts and all(count > 100 for count in pixels), pixels


def test_a_batch_and_a_charts_figures_are_reached_by_keyboard(admin, browser):  # noqa: F811
    browser.become(admin)
    browser.open("admin/batches")
    browser.tab_to("td a")
    browser.enter()
    browser.check_page(browser.path)
    assert browser.find("h1").text == "Batch " + MARKUP
    assert browser.find("pre").text.count("</pre>" + MARKUP) == 1

    browser.open("admin")
    visible = "return document.querySelector('details td').checkVisibility()"
    assert not browser.run(visible)
    browser.tab_to("summary")
    browser.press(" ")
    assert browser.run(visible)
