"""What the scheduler does with an account's keys, ban, venue and preferences."""

import secrets


def change(stage, assignments):
    stage.project.sql(f"UPDATE account SET {assignments} WHERE email = '{stage.email}'")


def column(stage, name):
    return stage.project.sql(f"SELECT {name} FROM account WHERE email = '{stage.email}'")[0][0]


def weak_key(stage):
    key = f"{column(stage, 'id')}_{secrets.token_hex(16)}"
    change(stage, f"weak_key = '{key}'")
    return key


def offering(cross_project_id):
    return f"<cross_project_id>{cross_project_id}</cross_project_id>\n"


def test_a_weak_key_gets_work_and_changes_nothing(stage):
    stage.app(jobs=1)
    key, before = weak_key(stage), column(stage, "cross_project_id")
    reply = stage.host(key).contact(cpu=1, extra=offering("a" * 32))
    assert len(reply.tasks) == 1 and stage.key.encode() not in reply.body
    assert column(stage, "cross_project_id") == before
    for wrong in (key[:-1], key + "0", key.split("_")[0] + "_", "9" * 30 + "_x", "0_"):
        assert "Invalid or missing account key" in stage.host(wrong).contact().message


def test_the_oldest_cross_project_id_spreads(stage):
    host = stage.host()
    assert host.contact(extra=offering("b" * 32)).texts("cross_project_id") == ["b" * 32]
    host.contact(extra=offering("not an id".ljust(32, "!")))
    assert column(stage, "cross_project_id") == "b" * 32


def test_a_banned_account_is_told_so_by_either_key(stage):
    stage.app(jobs=1)
    keys = stage.key, weak_key(stage)
    change(stage, "banned = 1")
    for key in keys:
        reply = stage.host(key).contact(cpu=1)
        assert "banned" in reply.message and not reply.task_names and not reply.has("hostid")


def test_a_host_follows_its_venue_or_its_accounts(stage):
    app = stage.app(jobs=2)
    change(stage, f"venue = 'work', prefs = '<app_name>{app}</app_name>"
                  "<venue name=\"work\"><no_cpu>1</no_cpu></venue>'")
    host = stage.host()
    reply = host.contact(cpu=1)
    assert reply.texts("host_venue") == ["work"] and not reply.tasks
    stage.project.sql(f"UPDATE host SET venue = 'home' WHERE id = {host.host_id}")
    reply = host.contact(cpu=1)
    assert reply.texts("host_venue") == ["home"] and len(reply.tasks) == 1


def test_global_preferences_go_out_only_when_newer(stage):
    assert not stage.host().contact().has("global_preferences")
    change(stage, "global_prefs = '<max_ncpus_pct>50</max_ncpus_pct>', global_prefs_time = 1000")
    reply = stage.host(prefs={"mod_time": 999}).contact()
    assert reply.texts("global_preferences/*") == ["1000", "50"]
    assert not stage.host(prefs={"mod_time": 1000}).contact().has("global_preferences")


def test_the_last_reason_for_no_work_is_kept(stage):
    stage.app()
    host = stage.host()
    query = "SELECT reason FROM host_refusal WHERE resource = '' AND host_id = {}"
    for options in ((), ("--without", "cpu")):
        if options:
            stage.prefer(*options)
        message = host.contact(cpu=1).message
        assert stage.project.sql(query.format(host.host_id)) == [[message]]
    assert "no jobs are ready" not in message
