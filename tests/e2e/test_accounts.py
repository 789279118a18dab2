"""What an admin does to accounts, and the published statistics."""

import gzip
import json
import os
import urllib.request
import xml.etree.ElementTree as ET

from calling import Member, call, look_up, number
from living import DONE, OPEN, study  # noqa: F401
from simhost import Gpu, SimHost, md5
from visitor import PASSWORD, Visitor

HOST_TABLES = ("host_profile", "host_version", "host_credit", "host_trust", "host_refusal",
               "trickle_up", "trickle_down")


def joined(app, **description):
    """A new member, and a host of theirs that works only for the study."""
    member = Member(app.project)
    app.project.tender("user", "set", member.email, "--apps", app.name)
    return member, app.host(member.key, **description)


def test_one_command_makes_an_admin(shared_project):
    project = shared_project
    password = project.json("user", "admin", "Boss@example.org")["password"]
    assert Visitor(project).sign_in("boss@example.org", password).path == "account"
    again = project.json("user", "admin", "boss@example.org")
    assert again["admin"] and "password" not in again
    assert not project.json("user", "admin", "boss@example.org", "--revoke")["admin"]
    assert "no account" in project.refused("user", "admin", "nobody@example.org", "--revoke")
    assert "at least 8" in project.refused("user", "admin", "b@example.org", "--ask", input="a\n")
    assert "not UTF-8" in project.refused("user", "admin", "b@example.org", "--ask",
                                          input="correct h\udcf6rse\n")
    assert "no account" in project.refused("user", "show", "b@example.org")


def test_whoever_took_the_admins_address_first_is_shut_out(shared_project):
    stranger, friend = Visitor(shared_project).sign_up(), Member(shared_project)
    shared_project.tender("user", "admin", stranger.email)
    assert not stranger.signed_in and number(look_up(shared_project, stranger.email)) == -206
    assert shared_project.json("user", "admin", friend.email, "--keep-password")["admin"]
    assert number(look_up(shared_project, friend.email)) == 0


def test_a_reset_ends_the_old_password_sessions_and_weak_key(shared_project):
    project = shared_project
    visitor = Visitor(project).sign_up()
    before = project.json("user", "show", visitor.email)
    after = project.json("user", "password", visitor.email)
    assert number(look_up(project, visitor.email)) == -206 and not visitor.signed_in
    assert look_up(project, visitor.email, after["password"])[0].text == before["authenticator"]
    assert not SimHost(project.url, before["weak_key"]).contact().has("hostid")
    assert SimHost(project.url, after["weak_key"]).contact().has("hostid")

    typed = project.tender("user", "password", visitor.id, "--ask", "--new-key",
                           input=f"\ufeff{PASSWORD}\r\n")
    assert PASSWORD not in typed.stdout
    assert len({look_up(project, visitor.email).findtext("authenticator"), visitor.key, None}) == 3
    assert not SimHost(project.url, visitor.key).contact().has("hostid")


def test_a_ban_gives_the_tasks_to_others(study):  # noqa: F811
    app = study()
    job, = app.submit()
    member, host = joined(app)
    app.take(host)
    app.project.tender("user", "ban", member.email)
    app.run(app.host())
    app.await_job(job, DONE, "LC")


def test_deletion_erases_the_person_and_keeps_the_jobs(study):  # noqa: F811
    app = study("--quorum", "2")
    project = app.project
    returned, overdue, held = app.submit(3)
    member, host = joined(app, name="anns-laptop")
    app.run(host, stderr="/home/ann")
    app.take(host)
    app.pass_deadline(host)
    app.await_job(overdue, OPEN, "Tpp")
    host.trickle(app.take(host)[0], b"<a>ann</a>")
    host.contact()
    project.tender("notice", "add", "Hello", "Ann", "--to", member.email)
    project.sql(f"INSERT INTO budget_vote VALUES (1, 'a', 'b', {member.id}, 1, 1)")

    def traces():
        return [project.number(f"SELECT COUNT(*) FROM {rows}") for rows in (
            f"account WHERE id = {member.id}", f"host WHERE id = {host.host_id}",
            "result WHERE stderr LIKE '%/home/ann%'",
            *(f"{table} WHERE account_id = {member.id}" for table in
              ("task", "notice", "budget_vote")),
            *(f"{table} WHERE host_id = {host.host_id}" for table in HOST_TABLES))]

    assert "--yes" in project.refused("user", "delete", member.email)
    assert all(traces()[:8])
    project.tender("user", "delete", member.email, "--yes")
    assert not any(traces()) and not host.contact(cpu=1).tasks
    app.run(app.host(), 3)
    app.await_job(returned, DONE, "CV")
    app.run(app.host(), 2)
    project.wait_until(lambda: [app.job(job)[0] for job in (overdue, held)] == [DONE, DONE])


def test_the_life_cycle_finishes_a_deletion(shared_project):
    """As a page begins it, for a host with more results than are erased at once."""
    project = shared_project
    member = Member(project)
    host = SimHost(project.url, member.key)
    host.contact()
    rows = ",".join(f"({-i}, {host.host_id}, {member.id}, 0, 0, 0, 0, {1 + i // 1200}, 0, 0, 0, 0, "
                    "0, 0, 'private')" for i in range(1, 2500))
    project.sql(f"INSERT INTO result VALUES {rows}; DELETE FROM account WHERE id = {member.id};"
                f"INSERT INTO deleted_account VALUES ({member.id}, '', 1, 0)")
    project.wait_until(lambda: not project.sql(
        f"SELECT 1 FROM deleted_account WHERE id = {member.id}"))
    assert project.sql("SELECT DISTINCT stderr FROM result WHERE task_id < 0") == [[""]]
    assert not project.sql(f"SELECT 1 FROM host WHERE id = {host.host_id}")
    project.sql("DELETE FROM result WHERE task_id < 0")


def published(project, name):
    with urllib.request.urlopen(f"{project.url}stats/{name}") as response:
        body = response.read()
    return (gzip.decompress(body) if name.endswith(".gz") else body).decode()


def rows_of(project, table):
    return {row.findtext("id"): row for row in ET.fromstring(published(project, f"{table}.gz"))}


def test_statistics_show_credit_and_nothing_private(study):  # noqa: F811
    app = study()
    project = app.project
    app.submit(5)
    members, hosts = zip(*(joined(app, name="anns-laptop", gpus=[Gpu(model="A ]]&gt; B")])
                           for _ in range(5)))
    for host in hosts:
        app.run(host)
    listed, hostless, unlisted, banned, deleted = members
    listed.set(name="<b>Zoë</b> \uffff")
    hostless.set(show_hosts=0)
    unlisted.set(consent_name="STATSEXPORT", consent_flag=0)
    project.tender("user", "ban", banned.email)
    deleted_cpid = deleted.info().findtext("cpid")
    project.tender("user", "delete", deleted.email, "--yes")
    idle = Member(project)
    idle_cpid = idle.info().findtext("cpid")
    project.tender("user", "delete", idle.email, "--yes")
    totals = project.json("statistics")

    users, machines = rows_of(project, "user"), rows_of(project, "host")
    assert [each.id in users for each in members] == [True, True, False, False, False]
    assert [str(each.host_id) in machines for each in hosts] == [True] + [False] * 4
    user, machine = users[listed.id], machines[str(hosts[0].host_id)]
    assert user.findtext("name") == "<b>Zoë</b> \ufffd"
    assert user.findtext("total_credit") == machine.findtext("total_credit") == "2.000000"
    assert user.findtext("cpid") == md5(listed.column("cross_project_id") + listed.email)
    assert machine.findtext("host_cpid") == md5(hosts[0].cpid + listed.email)
    assert (machine.findtext("userid"), machine.findtext("ncpus")) == (listed.id, "64")
    assert json.loads(machine.findtext("misc"))["gpus"][0]["model"] == "A ]]> B"
    assert rows_of(project, "user_deleted")[deleted.id].findtext("cpid") == deleted_cpid
    assert str(hosts[4].host_id) in rows_of(project, "host_deleted")

    tables = ET.fromstring(published(project, "tables.xml"))
    assert int(tables.findtext("nusers_total")) == totals["users"] == len(users)
    index = ET.fromstring(published(project, "db_dump.xml"))
    everything = "".join(published(project, f"{name.text}.gz") for name in index.iter("filename"))
    assert "<teams>" in everything
    for private in ("@example", "anns-laptop", listed.key, listed.column("cross_project_id"),
                    listed.column("weak_key"), hosts[0].cpid, idle_cpid):
        assert private not in everything


def test_statistics_are_made_daily_and_withdrawn(shared_project):
    project = shared_project
    folder = project.dir / "stats"
    project.sql("INSERT INTO account (email, email_hash, name, authenticator, cross_project_id, "
                "create_time, credit) VALUES " +
                ",".join(f"('n{i}@a.org', '', 'crowd', 'k{i}', '', 1, 1)" for i in range(1200)))
    project.wait_until((folder / "tables.xml").exists)
    os.utime(folder / "tables.xml", (0, (folder / "tables.xml").stat().st_mtime - 86400))
    project.kill("lifecycle", wait=True)  # it looks twice a minute, and when it starts
    project.wait_until(lambda: published(project, "user.gz").count(">crowd<") == 1200)

    first, second = project.sql("SELECT id, authenticator FROM account WHERE name = 'crowd'")[:2]
    for left, withdraw in (
            (1199, lambda: call(project, "am_set_info", account_key=first[1],
                                consent_name="STATSEXPORT", consent_flag=0)),
            (1198, lambda: project.tender("user", "delete", second[0], "--yes"))):
        project.sql("UPDATE withdrawal SET time = 0")
        withdraw()
        os.utime(folder / "tables.xml", (0, (folder / "tables.xml").stat().st_mtime - 3600))
        project.kill("lifecycle", wait=True)
        project.wait_until(lambda: published(project, "user.gz").count(">crowd<") == left)
    project.set("accounts.export_statistics", "no")
    assert "export_statistics" in project.refused("statistics")
    project.kill("lifecycle", wait=True)
    project.wait_until(lambda: not any(folder.iterdir()))


def test_the_export_reads_each_host_once_however_few_the_accounts(project):
    hosts = range(2, 5000)
    SimHost(project.url, project.add_user()).contact()
    project.sql("INSERT INTO host (id, account_id, create_time) VALUES " +
                ",".join(f"({i}, 1, 1)" for i in hosts) +
                "; INSERT INTO host_credit SELECT id, 1, 1, 1 FROM host;"
                "INSERT INTO host_profile SELECT id, 1, '', '', '', '', '', 0, 1, 1, 1, '' "
                "FROM host WHERE id > 1; ANALYZE TABLE account")

    def look_ups():
        return int(project.sql("SHOW GLOBAL STATUS LIKE 'Handler_read_key'")[0][1])

    before = look_ups()
    assert project.json("statistics")["hosts"] == len(hosts) + 1
    assert look_ups() - before < 8 * len(hosts)
