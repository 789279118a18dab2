"""The XML calls of clients and account managers."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import pytest

from calling import Member, call, create, look_up, number, passwd_hash
from project import PLATFORM
from realclient import RealClient
from simhost import SimHost, md5
from visitor import Visitor

MARKUP = "<b>Zoë</b> & \"co\" ]]> 100%"


@pytest.fixture
def project(shared_project):
    return shared_project


@pytest.fixture
def member(project):
    return Member(project)


@pytest.fixture
def terms(project):
    path = project.dir / "terms_of_use.txt"
    yield path
    path.unlink()


def test_the_configuration_lists_each_platform_once(project):
    for _ in range(2):
        project.add_app(platforms=(PLATFORM, f"{PLATFORM}__cuda"))
    config = call(project, "get_project_config")
    assert config.findtext("master_url") == project.url
    assert config.findtext("min_passwd_length") == "8"
    assert config.find("account_creation_disabled") is config.find("terms_of_use") is None
    assert sorted((each.findtext("platform_name"), each.findtext("plan_class", ""))
                  for each in config.iter("platform")) == [(PLATFORM, ""), (PLATFORM, "cuda")]


def test_an_account_is_made_once_and_found_in_any_letter_case(project):
    with ThreadPoolExecutor(3) as pool:
        keys = {answer.findtext("authenticator") for answer in
                pool.map(lambda email: create(project, email, user_name=MARKUP),
                         ["Zoe@Example.org", "zoe@example.org", "ZOE@example.org"])}
    shown = project.json("user", "show", "zoe@example.org")
    assert keys == {shown["authenticator"]} and shown["name"] == MARKUP
    assert look_up(project, "zoE@example.org").findtext("authenticator") in keys
    assert Visitor(project).sign_in("Zoe@example.org").path == "account"
    assert number(create(project, "zoe@example.org", "another password")) == -137
    assert number(look_up(project, "zoe@example.org", "another password")) == -206
    assert number(look_up(project, "nobody@example.org")) == -136
    assert call(project, "lookup_account", email_addr="zoe@example.org")[0].tag == "success"
    assert number(call(project, "lookup_account", email_addr="nobody@example.org")) == -136
    assert number(call(project, "lookup_account", ldap_auth=1, ldap_uid="zoe")) == -205

    def logs():
        return "".join(log.read_text(errors="replace") for log in (project.dir / "log").iterdir())

    project.wait_until(lambda: "create_account" in logs())
    assert passwd_hash("zoe@example.org") not in logs()


@pytest.mark.parametrize("values, expected", [
    *(({"email_addr": bad}, -205) for bad in
      ("", "ann", "a@b@c", "a b@c.org", "<a>@c.org", "\x1b@c", b"\xe9@c.org", "a" * 253 + "@b")),
    *(({"user_name": bad}, -188) for bad in ("", "  ", "a\nb", b"Zo\xeb", "a" * 255)),
    *(({"passwd_hash": bad}, -1) for bad in ("", "a" * 31, "g" * 32, "a" * 33, "a\0" * 16))])
def test_bad_values_make_no_account(project, values, expected):
    before = project.number("SELECT COUNT(*) FROM account")
    answer = create(project, "bad@example.org", **values)
    assert number(answer) == expected and answer.findtext("error_msg")
    assert project.number("SELECT COUNT(*) FROM account") == before


def test_closed_sign_up_keeps_members(project, member):
    project.set("accounts.signup", "no")
    assert call(project, "get_project_config").find("account_creation_disabled") is not None
    assert number(create(project, "late@example.org")) == -208
    assert look_up(project, member.email).findtext("authenticator") == member.key
    project.set("accounts.signup", "yes")


def test_terms_are_shown_and_need_consent(project, terms):
    def shown():
        return call(project, "get_project_config").findtext("terms_of_use")

    terms.write_bytes("\ufeffBe kind.\r\nÀ bientôt.\r\n".encode())
    assert shown() == "Be kind.\nÀ bientôt."
    terms.write_text("Q&A\n<ann@example.org>")
    assert shown() == "Q&amp;A<br>\n&lt;ann@example.org&gt;"
    assert number(create(project, "terms@example.org")) == -242
    assert int(Member(project, consent_flag=1, source="Manager").column("consent_time")) > 0
    assert Member(project, consent_flag=0, source="A manager").column("consent_time") == "0"


def test_unusable_terms_stop_only_sign_up(project, member, terms):
    for text, cause in ((b"&" * 9000, "64 KB"), ("Be kind.".encode("utf-16"), "save it as UTF-8")):
        terms.write_bytes(text)
        config = call(project, "get_project_config")
        assert number(config) == 0 and config.find("account_creation_disabled") is not None
        assert config.find("terms_of_use") is None and cause in project.log("web")
    assert "nobody can sign up: terms_of_use.txt is not UTF-8" in project.tender("reload").stderr
    assert number(create(project, "paused@example.org", consent_flag=1)) == -208
    page = Visitor(project).get("sign-up")
    assert page.status == 403 and "terms of use" in page.text
    assert look_up(project, member.email).findtext("authenticator") == member.key


@pytest.mark.parametrize("stored", [
    # The two forms in which upstream stores PASSWORD for moved@example.org.
    "$2y$10$abcdefghijklmnopqrstuuEqnpkiOAPrJgJI1qOomFv3aVOm877QC",
    passwd_hash("moved@example.org")])
def test_upstreams_stored_passwords_work(project, member, stored):
    weak_key = member.column("weak_key")
    project.sql("DELETE FROM account WHERE email = 'moved@example.org';"
                f"UPDATE account SET email = 'moved@example.org', password = '{stored}' "
                f"WHERE id = {member.id}")
    assert number(look_up(project, "moved@example.org", "wrong")) == -206
    for _ in range(2):
        assert look_up(project, "moved@example.org").findtext("authenticator") == member.key
    assert member.column("password").startswith("$2b$10$")
    assert member.column("weak_key") == weak_key


def test_the_key_is_a_password_except_for_admins(project):
    key = project.add_user("lab@example.org")
    assert number(look_up(project, "lab@example.org", "")) == -206
    assert look_up(project, "lab@example.org", key).findtext("authenticator") == key
    password = project.json("user", "admin", "lab@example.org")["password"]
    assert number(look_up(project, "lab@example.org", key)) == -206
    assert number(call(project, "am_set_info", account_key=key, password_hash="a" * 32)) == -1
    assert look_up(project, "lab@example.org", password).findtext("authenticator") == key


def test_a_manager_changes_the_name_address_and_password(project, member):
    weak_key, token = member.info().findtext("weak_auth"), member.column("feed_token")
    assert number(member.set(name=MARKUP, email_addr=member.email.upper(), country="Peru",
                             password_hash=passwd_hash(member.email))) == 0
    assert unquote(member.info().findtext("name")) == MARKUP
    assert SimHost(project.url, weak_key).contact().has("hostid")

    taken = Member(project).email
    assert number(member.set(name="Not kept", email_addr=taken, password_hash="a" * 32)) == -137
    assert number(member.set(name="Not kept", email_addr="new@example.org")) == -1
    assert number(member.set(email_addr="new", password_hash="a" * 32)) == -205
    assert number(member.set(name="a\tb")) == -188
    assert member.column("name") == MARKUP

    assert number(member.set(email_addr="New@example.org",
                             password_hash=passwd_hash("new@example.org", "second one"))) == 0
    assert look_up(project, "new@example.org", "second one").findtext("authenticator") == member.key
    assert number(look_up(project, member.email)) == -136
    assert not SimHost(project.url, weak_key).contact().has("hostid")
    assert number(member.feed(token)) == -155
    reply = SimHost(project.url, member.key).contact().xml
    assert reply.findtext("email_hash") == md5("new@example.org")
    assert member.info().findtext("cpid") == md5(
        reply.findtext("cross_project_id") + "new@example.org")


def test_a_managers_preferences_and_venues_reach_the_host(project, member):
    project.tender("user", "set", member.email, "--pref", "colour=red", "--pref", "result=x")
    assert number(member.set(
        venue="work",
        global_prefs='<?xml version="1.0" encoding="UTF-8"?>\r\n<global_preferences><mod_time>9e12'
                     "</mod_time><max_ncpus_pct>50</max_ncpus_pct><!-- </global_preferences> -->"
                     "<source_project>x</source_project></global_preferences>",
        project_prefs="<project_preferences><resource_share>7</resource_share>"
                      "<venue name='work'><no_cpu/><Note><![CDATA[</project_preferences>]]></Note>"
                      "</venue></project_preferences>")) == 0
    host = SimHost(project.url, member.key)
    reply = host.contact().xml
    assert reply.findtext("host_venue") == "work"
    assert [each.tag for each in reply.find("global_preferences")] == ["mod_time", "max_ncpus_pct"]
    assert abs(float(reply.findtext("global_preferences/mod_time")) - time.time()) < 600
    prefs = reply.find("project_preferences")
    assert prefs.findtext("resource_share") == "7"
    assert prefs.findtext("venue[@name='work']/Note") == "</project_preferences>"
    assert [each.text for each in prefs.iter("colour")] == ["red", "red"]
    info = member.info()
    assert info.findtext("global_prefs/global_preferences/max_ncpus_pct") == "50"
    assert info.findtext("project_prefs/project_preferences/resource_share") == "7"

    def move(key, venue):
        return number(call(project, "am_set_host_info", account_key=key, hostid=host.host_id,
                           venue=venue))

    assert move(member.key, "home") == move(member.key, "home") == 0
    assert move(project.add_user(), "school") == -136
    assert move(member.key, 'a"><b') == -1
    assert host.contact().xml.findtext("host_venue") == "home"


def test_preferences_that_would_harm_a_client_are_refused(project, member):
    for bad in ("<a>", "<a></b>", "text", "<a>&</a>", b"<a>\xe9</a>", "<a>text<b/></a>",
                "<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "<a>" * 20 + "</a>" * 20,
                "<master_url>http://example.org/</master_url>", "<a><Authenticator/></a>",
                "<a/><project_preferences/>", "<a><global_preferences/></a>", "<venue><a/></venue>",
                "<venue name='a/b'/>", "<venue name='a'><venue name='b'/></venue>",
                "<resource_share>nan</resource_share>", "<a>1</a>" * 1000):
        for kind in ("project_prefs", "global_prefs"):
            assert number(member.set(name="Not kept", **{kind: bad})) == -112, bad
    assert number(member.set(project_prefs="<venue name='a'><no_cpu>or</no_cpu></venue>")) == -112
    assert number(member.set(global_prefs="<mod_time>soon</mod_time>")) == -112
    assert member.column("CONCAT(name, prefs, global_prefs)") == "Ann"


def test_weak_keys_and_banned_accounts_can_do_none_of_it(project, member):
    host = SimHost(project.url, member.key)
    host.contact()

    def answers(key):
        return {number(call(project, name, account_key=key, hostid=host.host_id, venue="home"))
                for name in ("am_get_info", "am_set_info", "am_set_host_info")}

    weak_key = member.column("weak_key")
    assert answers(weak_key) == answers("") == {-136}
    assert number(look_up(project, member.email, weak_key)) == -206
    assert number(member.feed(weak_key)) == number(member.feed("")) == -155
    project.tender("user", "ban", member.email)
    assert answers(member.key) == {-1} and number(member.feed()) == -155
    assert "banned" in look_up(project, member.email).findtext("error_msg")
    assert "banned" in create(project, member.email).findtext("error_msg")
    project.tender("user", "unban", member.email)
    assert answers(member.key) == {0}


def test_notices_go_to_all_or_to_one(project, member):
    other = Member(project)
    general = project.json("notice", "add", "Q&A", f"{MARKUP}\nBye", "--link", "https://a.org/?a&b")
    project.tender("notice", "add", "Yours", "Only yours", "--to", member.email)
    old = project.json("notice", "add", "Old", "Old")["id"]
    project.sql(f"UPDATE notice SET time = time - 31 * 86400 WHERE id = {old}")
    assert [each["title"] for each in project.json("notice", "list")] == ["Yours", "Q&A"]
    assert [item.findtext("title") for item in member.feed().iter("item")] == ["Yours", "Q&A"]
    item, = other.feed().iter("item")
    assert item.findtext("description").startswith("&lt;b&gt;Zoë&lt;/b&gt; &amp; ")
    assert item.findtext("link") == "https://a.org/?a&b"
    assert number(member.feed(other.column("feed_token"))) == -155
    project.tender("notice", "remove", general["id"])
    assert not list(other.feed().iter("item"))
    assert "no notice" in project.refused("notice", "remove", general["id"])
    for bad in (("a<b", "x"), ("", "x"), ("a", " "), ("a", "x" * 8001),
                ("a", "x", "--link", "javascript:x"), ("a", "x", "--to", "nobody@example.org")):
        project.refused("notice", "add", *bad)
    assert len(project.json("notice", "list")) == 1


def test_guesses_are_limited_but_lock_nobody_else_out(project, member):
    def refused(answer):
        return "too many" in answer.findtext("error_msg", "")

    project.set("web.requests_per_second", 200)
    try:
        guesses = [look_up(project, member.email, "wrong", address="127.0.0.2") for _ in range(15)]
        assert {number(each) for each in guesses[:13]} == {-206} and refused(guesses[-1])
        assert refused(create(project, member.email, address="127.0.0.2"))
        assert number(look_up(project, member.email, "a slip", address="127.0.0.3")) == -206
        assert number(look_up(project, member.email, address="127.0.0.3")) == 0
        assert number(look_up(project, Member(project).email, address="127.0.0.2")) == 0
        assert any(refused(call(project, "lookup_account", "127.0.0.4", email_addr="a@example.org"))
                   for _ in range(200))
    finally:
        project.set("web.requests_per_second", 0)


@pytest.mark.slow
def test_sign_ups_are_limited_by_address(project):
    project.set("web.requests_per_second", 200)
    try:
        made = [number(create(project, f"many{i}@example.org", address="127.0.0.5")) == 0
                for i in range(53)]
        assert all(made[:50]) and not all(made[50:])
        assert number(create(project, "many0@example.org", address="127.0.0.5")) == 0
        assert number(create(project, "other@example.org", address="127.0.0.6")) == 0
    finally:
        project.set("web.requests_per_second", 0)


class NoticeReader(RealClient):
    """--no_info_fetch also stops notices, so this client turns it off once it runs. It believes
    that it has just checked for news, and its proxy for other sites is the project's own nginx."""

    def __enter__(self):
        now = time.time()
        (self.dir / "notices").mkdir()
        (self.dir / "client_state.xml").write_text(
            f"<client_state>\n<new_version_check_time>{now}</new_version_check_time>\n"
            f"<all_projects_list_check_time>{now}</all_projects_list_check_time>\n"
            "</client_state>\n")
        self.add_options("<proxy_info>\n<use_http_proxy/>\n"
                         "<http_server_name>127.0.0.1</http_server_name>\n"
                         f"<http_server_port>{self.project.port}</http_server_port>\n</proxy_info>")
        return self.start()

    def add_options(self, xml):
        config = self.dir / "cc_config.xml"
        config.write_text(config.read_text().replace("</options>", f"{xml}\n</options>"))

    def read_notices(self):
        self.add_options("<no_info_fetch>0</no_info_fetch>")
        self.command("--read_cc_config")


@pytest.mark.slow
def test_the_real_client_joins_and_gets_notices(project, member):
    url, email, password = project.url, "Zoë+ÉA@Example.org", " pässe &<mot> "
    project.tender("notice", "add", "News", "A new app is out")
    member.set(global_prefs="<max_ncpus_pct>50</max_ncpus_pct>",
               project_prefs="<resource_share>7</resource_share>")

    with NoticeReader(project, member.column("weak_key"), gpus=0) as client:
        project.wait_until(lambda: "resource share: 7.0" in client.command("--get_project_status"))
        assert "<max_ncpus_pct>50<" in (client.dir / "global_prefs.xml").read_text()
        client.read_notices()
        project.wait_until(lambda: "A new app is out" in client.command("--get_notices"))

        assert "min_passwd_length: 8" in client.command("--get_project_config", url)
        made = client.command("--create_account", url, email, password, "Ann")
        key = project.json("user", "show", email)["authenticator"]
        assert key in made and key in client.command("--lookup_account", url, email, password)
        assert "bad password" in client.command("--lookup_account", url, email, "wrong")
    assert Visitor(project).sign_in(f" {email} ", password).path == "account"


def test_an_absent_database_has_its_numbers(project, member):
    project.kill("supervisor", signal.SIGSTOP)
    try:
        project.kill("mariadb")
        project.wait_until(lambda: number(member.info()) == -138)
        assert number(call(project, "get_project_config")) == -183
    finally:
        project.kill("supervisor", signal.SIGCONT)
    project.wait_until(lambda: number(member.info()) == 0)
