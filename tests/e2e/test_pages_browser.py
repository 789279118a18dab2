"""The volunteers' pages in Chromium: their look, markup in what they show, and the keyboard."""

import pytest
from selenium.webdriver.common.keys import Keys

from browser import browser  # noqa: F401
from simhost import Gpu, SimHost
from visitor import PASSWORD, Visitor

pytestmark = pytest.mark.slow

NAME = "<i>Zoë</i> \"><script>alert(1)</script>"
HOST_NAME = "<img src=x onerror=alert(1)>"
STDERR = "step 1 done\n</pre><script>alert(1)</script><i>&amp; é\n" + "x" * 300


@pytest.fixture(scope="module")
def site(make_shared_project):
    project = make_shared_project(url_path="/lab/", settings={"project.name": "Folding <Lab>"})
    project.add_app("fold", "--title", "Protein & RNA folding")
    project.add_app("dock", "--title", "Ligand docking")
    project.submit("fold", 8)
    return project


@pytest.fixture(scope="module")
def volunteer(site):
    visitor = Visitor(site).sign_up(NAME)
    SimHost(site.url, visitor.key, name="workshop", gpus=[Gpu()]).contact()
    host = SimHost(site.url, visitor.key, name=HOST_NAME.replace("<", "&lt;"))
    host.contact(cpu=6)
    first, second, third = host.running[:3]
    host.finish(first, stderr=STDERR)
    host.finish(second, exit_status=1, stderr=STDERR)
    host.abort(third)
    host.contact()
    site.wait_until(lambda: "Valid" in visitor.get("tasks/ended").text)
    return visitor


@pytest.fixture
def page(browser):  # noqa: F811
    return browser


def test_public_pages_fit_and_are_legible(site, page):
    terms = site.dir / "terms_of_use.txt"
    terms.write_text("Be kind.\n<i>Run BOINC only on computers that you may use.</i>\n")
    terms.chmod(0o644)
    page.become(Visitor(site))
    for path in ("", "sign-in", "sign-in/key", "account_finish.php?auth=%22%3E%3Ci%3E", "sign-up"):
        page.check_page(path)
        assert not page.find_all("i")
    terms.unlink()


def test_own_pages_fit_and_show_markup_as_text(volunteer, page):
    page.become(volunteer)
    task = volunteer.get("tasks/ended").links(r"tasks/\d+")[1]
    for path in ("account", "account/profile", "account/password", "account/delete", "hosts",
                 "preferences?venue=home&saved", "tasks", "tasks/ended", task):
        page.check_page(path)
        assert not page.find_all("i, script, img")
        assert page.find(".visitor bdi").get_attribute("textContent") == NAME
    assert STDERR in page.find("#stderr").text
    assert HOST_NAME in page.find(".facts").text


def test_the_policy_stops_a_script_that_got_in(site, page):
    page.become(Visitor(site))
    page.open("sign-in")
    page.run("document.body.appendChild(document.createElement('script')).text = 'window.ran = 1'")
    assert page.run("return window.ran") is None
    with pytest.raises(AssertionError, match="Content Security Policy"):
        page.check_console()


def test_joining_and_choosing_by_keyboard_alone(site, page):
    page.become(Visitor(site))
    page.open("sign-up")
    page.tab_to(".skip")
    page.press(Keys.ENTER, Keys.TAB, "Keys", Keys.TAB, "keys@example.org", Keys.TAB, PASSWORD)
    page.enter()
    assert page.path == "account"
    page.tab_to("header a[href=preferences]")
    page.enter()
    page.tab_to("[name=share]")
    page.press("25", Keys.TAB, Keys.SPACE)
    page.enter()
    assert page.find("[role=status]").text == "Saved."
    (prefs,), = site.sql("SELECT prefs FROM account WHERE email = 'keys@example.org'")
    assert "<resource_share>25<" in prefs and "<no_cpu>1<" in prefs
    assert page.run("return document.cookie") == ""
    page.tab_to(".visitor button")
    page.enter()
    page.open("hosts")
    assert page.path == "sign-in?next=hosts"
