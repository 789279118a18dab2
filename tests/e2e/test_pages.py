"""What volunteers do on their pages, and that each sees only their own."""

import random
import re

import pytest

from realclient import RealClient
from simhost import SimHost
from visitor import PASSWORD, Visitor


@pytest.fixture(scope="module")
def site(shared_project):
    shared_project.add_app("first")
    shared_project.add_app("second")
    return shared_project


@pytest.fixture
def ann(site):
    return Visitor(site).sign_up("Ann")


def host_of(visitor, **description):
    host = SimHost(visitor.project.url, visitor.key, **description)
    host.contact()
    return host


def stored_prefs(visitor):
    return visitor.project.sql(f"SELECT prefs FROM account WHERE id = {visitor.id}")[0][0]


def test_the_front_page_leads_to_a_working_key(site):
    visitor = Visitor(site)
    assert visitor.get("").links("sign-up")
    command = visitor.sign_up("Zoë").get("account").text.partition("--project_attach ")[2].split()
    assert command[1] != visitor.key
    assert SimHost(command[0], command[1]).contact().xml.findtext("user_name") == "Zoë"


def test_a_front_page_without_a_way_to_sign_in_is_given_one(site):
    path = site.dir / "html/index.html"
    shipped = path.read_text()
    assert len(Visitor(site).get("").links("account")) == 1
    path.write_text("<!-- <scheduler>@SCHEDULER@</scheduler> -->\n<main>Hello</main>\n")
    site.tender("reload")
    page = Visitor(site).get("")
    path.write_text(shipped)
    site.tender("reload")
    assert page.links("account") and page.html.endswith("</main>\n")


def test_sign_up_says_what_is_wrong_and_keeps_what_was_typed(site, ann):
    good = {"name": '"Bob"', "email": "bob@example.org", "new_password": PASSWORD}
    for change, message in (({"email": "bob"}, "not an email address"), ({"name": " "}, "A name"),
                            ({"email": ann.email.upper()}, "already has an account"),
                            ({"new_password": "short"}, "at least 8")):
        page = Visitor(site).submit("sign-up", **{**good, **change})
        assert page.status == 400 and message in page.text
        assert {**good, **change, "new_password": ""}.items() < page.forms["sign-up"].items()


def test_sign_up_follows_the_terms_and_the_setting(site):
    fields = {"name": "Cy", "email": "cy@example.org", "new_password": PASSWORD}
    visitor = Visitor(site)
    form = visitor.get("sign-up").forms["sign-up"]
    site.set("accounts.signup", "no")
    assert "closed" in visitor.get("sign-up").text and not visitor.get("sign-in").links("sign-up")
    assert visitor.request("sign-up", {**form, **fields}).status == 403
    terms = site.dir / "terms_of_use.txt"
    terms.write_text("Be kind.")
    terms.chmod(0o600)
    site.set("accounts.signup", "yes")
    page = visitor.submit("sign-up", **fields)
    assert page.status == 400 and "Be kind." in page.text
    assert visitor.submit("sign-up", **fields, agree="on").path == "account"
    terms.unlink()
    assert site.number("SELECT consent_time FROM account WHERE name = 'Cy'") > 0


def test_an_account_with_only_a_key_gets_a_password(site):
    key = site.add_user("keyed@example.org")
    visitor = Visitor(site)
    assert "None yet" in visitor.submit("sign-in/key", key=f" {key}\n").text
    visitor.submit("account/email", password=key, email="moved@example.org")
    assert "Saved" in visitor.submit("account/password", password=key, new_password=PASSWORD).text
    assert Visitor(site).sign_in("moved@example.org").path == "account"


def test_changing_name_address_and_key(site, ann):
    assert "Nothing" in ann.submit("account/profile", name="Anne", listing=3).text
    assert host_of(ann).contact().xml.findtext("user_name") == "Anne"
    for password in ("wrong", ann.key):
        assert ann.submit("account/email", password=password, email="a@example.org").status == 400
    assert ann.submit("account/password", password="wrong", new_password="x" * 9).status == 400
    assert "a@example.org" in ann.submit("account/email", password=PASSWORD,
                                         email="A@example.org").text
    assert Visitor(site).sign_in(ann.email).status == 400
    assert Visitor(site).sign_in("a@example.org").path == "account"
    assert ann.submit("account/key", password="wrong").status == 400
    assert ann.key in ann.get("account").text
    assert ann.key not in ann.submit("account/key", password=PASSWORD).text and ann.signed_in
    assert "account key" in str(SimHost(site.url, ann.key).contact().messages)


def test_preferences_steer_each_host_by_its_venue(site, ann):
    site.submit("first", 20)
    site.submit("second", 20)
    home, office = host_of(ann), host_of(ann, name="office")
    ann.submit("preferences", app_1=None, share="250")
    ann.submit("preferences?venue=work", app_1="on", app_2=None, share="0")
    ann.submit("hosts", f"hosts/{office.host_id}/venue?page=1", venue="work")
    assert home.contact(cpu=2).xml.findtext("project_preferences/resource_share") == "250"
    reply = office.contact(cpu=2).xml
    assert reply.findtext("host_venue") == "work"
    assert reply.findtext("project_preferences/venue[@name='work']/resource_share") == "0"
    assert [{task.app for task in host.running} for host in (home, office)] == [
        {"second"}, {"first"}]

    ann.submit("preferences?venue=home", cpu=None)
    ann.submit("preferences", "preferences/venue", venue="home")
    assert not home.contact(cpu=4).tasks and office.contact(cpu=1).tasks
    site.tender("user", "set", ann.email, "--beta")
    assert "beta" in ann.get("preferences").forms["preferences"]
    assert not home.contact(cpu=1).tasks
    ann.submit("preferences?venue=home", remove="")
    assert home.contact(cpu=1).tasks


@pytest.mark.slow
def test_the_real_client_takes_its_venues_share(site, ann):
    ann.submit("preferences", share="250")
    ann.submit("preferences?venue=school", share="7")
    ann.submit("preferences", "preferences/venue", venue="school")
    with RealClient(site, ann.key, gpus=0) as client:
        def await_share(share):
            site.wait_until(lambda: re.search(rf"resource share: {share}\.0",
                                              client.command("--get_project_status")), timeout=60)

        await_share(7)
        ann.submit("preferences?venue=school", remove="")
        client.update()
        await_share(250)


def test_saving_preferences_loses_nothing(site, ann):
    own = "<Colours><sky>blue</sky></Colours>"
    site.sql(f"UPDATE account SET prefs = '<project_specific>{own}</project_specific>"
             f'<venue name="lab"><resource_share>7</resource_share></venue>\' WHERE id = {ann.id}')
    before = stored_prefs(ann)
    for bad in ({"share": "-1"}, {"share": "nan"}, {"share": "1,5"}, {"share": "1e99"},
                {"app_1": None, "app_2": None}):
        page = ann.submit("preferences", **bad, amd=None)
        assert page.status == 400 and "amd" not in page.forms["preferences"]
    assert ann.submit("preferences", "preferences/venue", venue="<x>").status == 400
    assert stored_prefs(ann) == before

    form = ann.get("preferences").forms["preferences"]
    site.add_app()
    assert ann.request("preferences", form).status == 303
    assert own in stored_prefs(ann) and "app_name" not in stored_prefs(ann)
    assert ann.get("preferences?venue=lab").forms["preferences?venue=lab"]["share"] == "7"


def test_hosts_and_tasks_are_for_their_owner_and_admins(site, ann):
    site.submit("first", 2)
    host = host_of(ann, name="annspc")
    host.contact(cpu=2)
    host.finish(host.running[0], stderr="anns output")
    host.contact()
    site.wait_until(lambda: "Valid" in ann.get("tasks/ended").text)
    held, = ann.get("tasks").links(r"tasks/\d+")
    ended, = ann.get("tasks/ended").links(r"tasks/\d+")
    assert "In progress" in ann.get(held).text and "anns output" in ann.get(ended).text
    assert ann.get("hosts").links(r"hosts/\d+") == [f"hosts/{host.host_id}"]

    bob, admin = Visitor(site).sign_up(), Visitor(site).sign_up(admin=True)
    for path in (held, ended, f"tasks?host={host.host_id}", f"tasks/ended?host={host.host_id}"):
        assert bob.get(path).status == 404 and "annspc" in admin.get(path).text
    for path in ("hosts", "tasks", "tasks/ended"):
        assert "annspc" not in bob.get(path).text
    form = {**bob.get("account").forms["sign-out"], "venue": "work"}
    assert bob.request(f"hosts/{host.host_id}/venue", form).status == 404
    assert host.contact().xml.findtext("host_venue") == ""


def all_links(visitor, path, pattern):
    found = []
    while path:
        page = visitor.get(path)
        found += [int(link.partition("/")[2]) for link in page.links(pattern)]
        path = page.next
    return found


def test_paging_shows_each_once_and_in_order(site, ann):
    hosts = [host_of(ann, name=f"pc{i}") for i in range(60)]
    assert sorted(all_links(ann, "hosts", r"hosts/\d+")) == [host.host_id for host in hosts]
    site.submit("first", 220)
    for host in hosts + hosts[:1] * 40:
        host.contact(cpu=2)
    held = all_links(ann, "tasks", r"tasks/\d+")
    assert held == sorted(set(held), reverse=True)
    assert len(held) == sum(len(host.running) for host in hosts) > 150
    for host in hosts:
        host.finish_all(outputs={})
        host.contact()
    times = random.Random(1)  # few, so that many tasks and hosts tie
    site.sql("".join(f"UPDATE result SET end_time = UNIX_TIMESTAMP() DIV 100 * 100 - "
                     f"{times.randrange(3)} WHERE task_id = {task};" for task in held))
    first = hosts[0].host_id
    for query, where in (("", f"account_id = {ann.id}"), (f"?host={first}", f"host_id = {first}")):
        rows = site.sql(f"SELECT task_id FROM result WHERE {where} "
                        "ORDER BY end_time DESC, host_id DESC, task_id DESC")
        assert all_links(ann, "tasks/ended" + query, r"tasks/\d+") == [int(row[0]) for row in rows]


def test_deleting_needs_the_password_and_a_tick(site, ann):
    host = host_of(ann)
    assert ann.submit("account/delete", password=PASSWORD).status == 400
    assert ann.submit("account/delete", password="wrong", sure="on").status == 400
    assert ann.signed_in
    assert "is deleted" in ann.submit("account/delete", password=PASSWORD, sure="on").text
    assert not ann.signed_in and ann.sign_in(ann.email).status == 400
    assert "account key" in str(host.contact().messages)


def test_upstreams_addresses_lead_to_pages(ann):
    for old, new in (("create_account_form.php", "sign-up"), ("login_form.php", "sign-in"),
                     ("get_passwd.php", "sign-in/key"), ("home.php", "account"),
                     ("prefs.php?subset=project", "preferences"), ("index.php", ""),
                     (f"results.php?userid={ann.id}", "tasks")):
        page = ann.get(old)
        assert (page.path, page.status) == (new, 200)
    assert ann.get("show_host_detail.php?hostid=7").path == "hosts/7"
