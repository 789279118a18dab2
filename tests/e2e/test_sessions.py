"""The web service's guards: sessions, forms from other sites, limits, bad input and faults."""

import contextlib
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from calling import call, look_up, number
from project import free_port, repeating
from visitor import PASSWORD, Visitor

PRIVATE = ("account", "account/profile", "account/email", "account/password", "account/key",
           "account/delete", "preferences", "hosts", "tasks", "tasks/ended", "tasks/1000")
FORMS = ("sign-in", "sign-in/key", "sign-up", "sign-out", "account/profile", "account/email",
         "account/password", "account/key", "account/delete", "preferences", "preferences/venue",
         "hosts/1/venue")


@pytest.fixture(scope="module")
def site(make_shared_project):
    return make_shared_project(url_path="/a/b/", settings={"web.requests_per_second": 200})


@pytest.fixture
def ann(site):
    return Visitor(site).sign_up("Ann")


def twin_of(visitor):
    """Another browser with the same cookie."""
    twin = Visitor(visitor.project)
    twin.cookie = visitor.cookie
    return twin


def test_private_pages_lead_to_signing_in_and_back(site, ann):
    stranger = Visitor(site)
    for path in PRIVATE:
        assert stranger.get(path).path == f"sign-in?next={path}"
    form = stranger.get("preferences?venue=work").path
    assert stranger.submit(form, "sign-in", email=ann.email.upper(),
                           password=PASSWORD).path == "preferences?venue=work"
    for elsewhere in ("//other.invalid/", "\\/other.invalid", "http://other.invalid", "a\r\nX: y"):
        fields = stranger.get("sign-in").forms["sign-in"]
        answer = stranger.request("sign-in", {**fields, "email": ann.email, "password": PASSWORD,
                                              "next": elsewhere})
        assert answer.headers["Location"].startswith("/a/b/") and "X" not in answer.headers


def test_the_cookie_is_guarded_and_stored_only_as_a_hash(site, ann):
    visitor = Visitor(site)
    form = visitor.get("sign-in")
    before = twin_of(visitor)
    answer = visitor.request("sign-in", {**form.forms["sign-in"], "email": ann.email,
                                         "password": PASSWORD})
    assert {"HttpOnly", "SameSite=Lax", "Path=/a/b/"} < set(
        answer.headers["Set-Cookie"].split("; "))
    assert visitor.signed_in and not before.signed_in
    token = visitor.cookie.partition("=")[2]
    assert site.number(f"SELECT COUNT(*) FROM web_session WHERE digest = SHA2('{token}', 256)") == 1
    headers = visitor.get("account").headers
    assert headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


def test_under_https_the_cookie_is_secure(make_project):
    port = free_port()
    project = make_project(settings={"project.url": "https://tender.invalid/",
                                     "web.listen": f"127.0.0.1:{port}"})
    project.port = port
    visitor = Visitor(project)
    cookie = visitor.get("sign-in").headers["Set-Cookie"]
    assert cookie.startswith("__Host-") and cookie.endswith("; Secure")
    assert visitor.sign_up().signed_in
    fields = {**visitor.get("sign-in").forms["sign-in"], "email": visitor.email,
              "password": PASSWORD, "next": "//other.invalid"}
    assert visitor.request("sign-in", fields).headers["Location"] == "/other.invalid"


def test_what_ends_a_session(site, ann):
    copy = twin_of(ann)
    ann.submit("account", "sign-out")
    assert not ann.signed_in and not copy.signed_in

    ann.sign_in(ann.email)
    site.sql(f"UPDATE web_session SET end_time = UNIX_TIMESTAMP() - 1 WHERE account_id = {ann.id}")
    assert not ann.signed_in

    other = Visitor(site)
    other.sign_in(ann.email)
    ann.sign_in(ann.email)
    assert site.number(f"SELECT COUNT(*) FROM web_session WHERE account_id = {ann.id}") == 2
    ann.submit("account/password", password=PASSWORD, new_password="another one")
    assert ann.signed_in and not other.signed_in

    site.tender("user", "ban", ann.email)
    assert not ann.signed_in
    assert "banned" in other.sign_in(ann.email, "another one").text
    assert "banned" in other.submit("sign-in/key", key=ann.key).text
    site.tender("user", "unban", ann.email)
    assert not ann.signed_in and not other.signed_in


def test_every_post_needs_this_browsers_token(site, ann):
    own = ann.get("account").forms["sign-out"]
    others = Visitor(site).get("sign-in").forms["sign-in"]
    for path in FORMS:
        for token in ({}, {"form_token": ""}, others):
            assert ann.request(path, token).status == 403, path
        for origin in ("cross-site", "same-site"):
            assert ann.request(path, own, {"Sec-Fetch-Site": origin}).status == 403, path
    assert Visitor(site).request(
        "sign-in", {**others, "email": ann.email, "password": PASSWORD}).status == 403
    assert ann.request("sign-out").status == 405
    assert ann.signed_in


def test_a_key_signs_in_but_not_by_a_link_nor_an_admin(site, ann):
    visitor = Visitor(site)
    welcome = f"account_finish.php?auth={ann.key}"
    assert visitor.get(welcome).status == 200 and not visitor.signed_in
    assert visitor.submit(welcome, "sign-in/key").path == "account/profile"

    (weak,), = site.sql(f"SELECT weak_key FROM account WHERE id = {ann.id}")
    admin = Visitor(site).sign_up(admin=True)
    visitor = Visitor(site)
    for key in (weak, admin.key, ""):
        assert visitor.submit("sign-in/key", key=key).status == 400
    assert visitor.sign_in(admin.email, admin.key).status == 400
    assert not visitor.signed_in


def test_guessing_is_limited(site, ann):
    guesser = Visitor(site, "127.0.0.2")
    statuses = [guesser.sign_in(ann.email, f"guess {i}").status for i in range(15)]
    assert statuses[0] == 400 and statuses[-1] == 429
    assert guesser.sign_in(ann.email).status == 429 and not guesser.signed_in

    guesser = Visitor(site, "127.0.0.3")
    fields = guesser.get("sign-in/key").forms["sign-in/key"]
    assert any(guesser.request("sign-in/key", {**fields, "key": i}).status == 429
               for i in range(200))
    assert Visitor(site, "127.0.0.4").submit("sign-in/key", key=ann.key).path == "account"


@contextlib.contextmanager
def uncommitted(project, statement):
    """Holds the statement's locks, and commits it on leaving."""
    with subprocess.Popen([*project.client(), "--unbuffered", "-N"], cwd=project.dir, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        print(f"BEGIN; {statement}; SELECT 1;", file=client.stdin, flush=True)
        client.stdout.readline()
        yield
        client.stdin.write("COMMIT;")


@pytest.mark.parametrize("by_call", [False, True])
def test_a_change_under_way_does_not_undo_an_admins_reset(site, ann, by_call):
    with ThreadPoolExecutor(1) as pool:
        with uncommitted(site, f"UPDATE account SET admin = 1, password = '' WHERE id = {ann.id}"):
            change = pool.submit(call, site, "am_set_info", account_key=ann.key,
                                 password_hash="a" * 32) if by_call else \
                pool.submit(ann.submit, "account/password", password=PASSWORD, new_password="x" * 8)
            site.wait_until(lambda: site.sql(
                "SELECT 1 FROM information_schema.processlist "
                f"WHERE info LIKE '%id = {ann.id} FOR UPDATE'"))
        answer = change.result()
    assert site.sql(f"SELECT password FROM account WHERE id = {ann.id}") == [[""]]
    assert "just been changed" in (answer.findtext("error_msg") if by_call else answer.text)


def test_a_crowd_of_password_checks_holds_up_no_page(site, ann):
    with ThreadPoolExecutor(60) as pool:
        checks = [pool.submit(look_up, site, ann.email, address="127.0.0.9") for _ in range(60)]
        site.wait_until(lambda: any(check.done() for check in checks))
        assert ann.request("health").status == ann.request("account").status == 200
        waiting = sum(not check.done() for check in checks)
    answers = [check.result() for check in checks]
    admitted = sum(number(answer) == 0 for answer in answers)
    assert waiting > 16 and admitted > 32
    assert admitted + sum("try again" in each.findtext("error_msg", "") for each in answers) == 60


def test_bad_input_is_refused_plainly(ann):
    for path in ("hosts?a=%", "hosts?a=%00", "hosts?" + "a&" * 1001):
        assert ann.request(path).status == 400
    for path in ("tasks/0", "tasks/-1", "tasks/1x", "tasks/" + "9" * 30, "tasks/%ff", "assets/none",
                 "assets/..%2fsql/001_schema.sql", "preferences?venue=%22%3E%ff", "tasks?host=99"):
        assert ann.request(path).status == 404, path
    for path in ("hosts?page=-1", "tasks?page=" + "9" * 18, "tasks/ended?time=x&flag&=&a=%ff"):
        assert ann.request(path).status == 200
    assert ann.request("account/profile", b"x" * 70000).status == 413
    assert ann.submit("account/profile", name=b"caf\xe9").status == 400
    assert ann.request("account", headers={"Cookie": "tender='; =; \xff"}).status == 303


def test_assets_are_cached_until_they_change(site):
    visitor = Visitor(site)
    path = visitor.get("sign-in").html.partition('"stylesheet" href="')[2].partition('"')[0]
    sheet = visitor.get(path)
    assert "?v=" in path and sheet.headers["Content-Type"].startswith("text/css")
    assert "max-age" in sheet.headers["Cache-Control"] and "Set-Cookie" not in sheet.headers
    assert "Chart.js" in visitor.get("assets/chart.js").html


def test_a_restart_drops_no_page(site, ann):
    before = site.pid("web")
    with repeating(lambda: ann.request("account").status) as statuses:
        site.set("web.threads", 3)
        site.set("web.threads", 8)
    assert site.pid("web") != before and set(statuses) == {200}


def test_pages_wait_out_the_database(site, ann):
    site.kill("mariadb", signal.SIGTERM, wait=True)
    assert ann.signed_in

    socket = site.dir / "run/mariadb.sock"
    hidden = socket.rename(socket.with_suffix(".hidden"))
    try:
        site.kill("web", signal.SIGTERM)
        page = site.wait_until(lambda: (page := ann.request("account")).status != 200 and page)
        assert page.status == 503 and page.headers["Retry-After"] and "database" in page.text
        assert ann.request("assets/tender.css").status == 200
    finally:
        hidden.rename(socket)
    assert ann.signed_in


def test_no_log_holds_a_query(make_project):
    project = make_project()
    visitor = Visitor(project)
    referrer = {"Referer": project.url + "account_finish.php?auth=SECRET"}
    for path in ("account_finish.php", "lookup_account.php", "hosts", "none", "style.css"):
        visitor.request(path + "?auth=SECRET", headers=referrer)
    assert visitor.request("sign-in?auth=SECRET", b"x" * 70000).status == 413
    (project.dir / "run/web.sock").unlink()
    assert visitor.request("account_finish.php?auth=SECRET").status >= 500
    project.down()
    logs = "".join(log.read_text() for log in (project.dir / "log").iterdir())
    assert "account_finish.php" in logs and "SECRET" not in logs
