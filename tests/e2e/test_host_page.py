"""A host's page says what the CPU budget measured and decided, and why no work came."""

import re

import pytest

from budgeting import Fleet, feeder, fill, in_force, run
from plots import plots
from simhost import GB, Gpu, Version
from visitor import Visitor

STARVES = feeder(0.6, starved=1.25)


@pytest.fixture(scope="module")
def owner(shared_project):
    return Visitor(shared_project).sign_up()


@pytest.fixture
def fleet(shared_project):
    return Fleet(shared_project, jobs=90)


def page(owner, host):
    shown = owner.get(f"hosts/{host.host_id}")
    assert shown.status == 200
    return shown


def test_only_the_owner_and_admins_see_it(shared_project, owner, fleet):
    host = fleet.host(owner.key, name="secret-name")
    host.contact()
    path = f"hosts/{host.host_id}"
    other, admin = Visitor(shared_project).sign_up(), Visitor(shared_project).sign_up(admin=True)

    assert "secret-name" in owner.get(path).text and "secret-name" in admin.get(path).text
    assert Visitor(shared_project).get(path).path.startswith("sign-in")
    hidden, missing = other.get(path), other.get("hosts/999999")
    assert hidden.status == missing.status == admin.get("hosts/999999").status == 404
    assert hidden.text == missing.text
    assert owner.key not in admin.get(path).html


def test_it_follows_a_host_from_its_first_task_to_a_reserved_core(owner, fleet):
    host = fleet.host(owner.key)
    host.contact()
    assert "no GPU task yet" in page(owner, host).text
    fill(host, 1)
    text = page(owner, host).text
    assert "Not measured yet." in text and "What “0.2 CPUs” means" in text
    assert "no core is kept free" in text and "its starting figure" in text

    told = []
    for _ in range(30):
        run(host, STARVES, 1)
        fill(host, 1)
        told.append(page(owner, host).text)
        assert f"What “{in_force(host, host.running[0]):.3g} CPU" in told[-1]
    assert "Too early to say." in told[0] and "still learning" in told[0]
    assert any("a short trial books 1 instead" in text for text in told)
    assert not any(" Yes. " in text and "trial" not in text for text in told[10:])
    assert re.search(r"No\. With 1 core kept free, as now, tasks run 2[45]% faster", told[-1])
    assert "it keeps 1 core free for the GPU" in told[-1] and "learning" not in told[-1]
    assert re.search(r"no core \d+ 0\.48 12\.5 min 100% 1 core now \d+ 0\.60 \S+ min 125%",
                     told[-1])

    times, loads = plots(page(owner, host))
    for plot, expected in (times, (12.5, 10)), (loads, (0.48, 0.6)):
        assert [group["current"] for group in plot["groups"]][:2] == [False, True]
        for group, value in zip(plot["groups"], expected):
            assert group["values"] == pytest.approx([value] * len(group["values"]), rel=0.005)
    assert sum(len(group["values"]) for group in times["groups"]) == fleet.row(host)["samples"]


def test_a_light_feeder_is_told_that_a_free_core_was_tried(owner, fleet):
    host = fleet.host(owner.key)
    run(host, feeder(0.04), 40)
    fill(host, 1)
    text = page(owner, host).text
    assert "What “0.04 CPUs” means" in text and "no core is kept free" in text
    assert "No. Keeping 1 core free was tried, and made tasks no faster." in text


def test_a_pin_or_an_override_that_starves_the_gpu_is_named(shared_project, owner, fleet):
    pinned, overridden = fleet.host(owner.key), fleet.host(owner.key, name="other")
    for host in pinned, overridden:
        run(host, STARVES, 20)
    overridden.app_config[fleet.app] = 0.3
    run(overridden, STARVES, 5)
    text = page(owner, overridden).text
    assert re.search(r"Yes\. Tasks ran 2[45]% faster with 1 core kept free than with no core", text)
    assert "Your app_config.xml books 0.3 for" in text and "alone would give 1." in text

    shared_project.tender("budget", "pin", fleet.app, 0.5)
    text = page(owner, pinned).text
    assert "pinned the figure at 0.5 " in text and "still has 1," in text and " No. " in text
    run(pinned, STARVES, 3)
    text = page(owner, pinned).text
    assert " Yes. " in text and "still has" not in text


def test_without_trials_a_low_load_is_not_called_healthy(shared_project, owner, fleet):
    host = fleet.host(owner.key)
    shared_project.set("budget.mode", "record")
    try:
        run(host, STARVES, 8)
        text = page(owner, host).text
    finally:
        shared_project.set("budget.mode", "apply")
    assert "Not known. Each task uses 0.48 CPUs." in text
    assert "only records its measurements for now, and books 0.2 on" in text


def test_a_bound_that_rules_out_a_trial_is_named(shared_project, owner, fleet):
    shared_project.tender("budget", "bound", fleet.app, "--max", 0.7)
    host = fleet.host(owner.key)
    run(host, STARVES, 16)
    text = page(owner, host).text
    assert "Not known." in text and "Its admins allow at most 0.7." in text


def test_nothing_is_said_of_more_cores_that_were_never_tried(owner, fleet):
    lone, overridden = fleet.host(owner.key, cpus=1), fleet.host(name="other", key=owner.key)
    run(lone, feeder(1.0), 4)
    text = page(owner, lone).text
    assert "books 1, to match that use" in text and "more has not made" not in text

    for ncpus in 0.5, 1.0:
        overridden.app_config[fleet.app] = ncpus
        run(overridden, feeder(1.3, starved=2), 8)
    assert "Not known. Each task uses 1.30 CPUs" in page(owner, overridden).text


def test_a_value_just_under_a_core_does_not_read_as_one(shared_project, owner, fleet):
    shared_project.tender("budget", "pin", fleet.app, 0.997)
    host = fleet.host(owner.key)
    fill(host, 1)
    text = page(owner, host).text
    assert "What “0.997 CPUs” means" in text and "at 0.997" in text and "no core is kept" in text


def test_several_gpus_book_cores_together(owner, fleet):
    host = fleet.host(owner.key, gpus=[Gpu(count=2)], cpus=8)
    run(host, feeder(0.6), 2, depth=2)
    assert re.search(r"2 tasks at once book (1\.2, so it keeps 1 core|2, so it keeps 2 cores)",
                     page(owner, host).text)


def test_an_anonymous_platform_is_told_that_it_decides(owner, fleet):
    host = fleet.host(owner.key, anonymous=[Version(fleet.app, gpu_type="NVIDIA", gpus=1.0)])
    assert host.contact(gpu=1).tasks
    text = page(owner, host).text
    assert "its app_info.xml says" in text and "NVIDIA GPU 1 task in progress" in text


def test_each_resource_shows_its_last_refusal_until_tasks_come(shared_project, owner):
    fleet = Fleet(shared_project, jobs=[{"name": shared_project.unique("big"), "memory": "20G"}])
    shared_project.add_app()
    host = fleet.host(owner.key)
    host.contact()
    assert page(owner, host).text.count("No request for it is on record") == 2

    reasons = host.contact(cpu=1, gpu=1).messages
    assert len(reasons) == 2 and "memory" in reasons[0]
    assert all(reason in page(owner, host).text for reason in reasons)
    shared_project.sql(f"UPDATE host_refusal SET time = time - 600 WHERE host_id = {host.host_id}")
    host.memory = 64.0 * GB
    assert host.contact(gpu=1).tasks
    for held in "1 task", "0 tasks":
        gpu, cpu = page(owner, host).text.split(" CPU 0 tasks in progress")
        assert f"GPU {held} in progress It has been sent tasks since" in gpu and reasons[0] in gpu
        assert "sent tasks since" not in cpu and reasons[1] in cpu
        host.finish_all()
        host.contact()


def test_pressing_update_again_does_not_hide_the_reason(shared_project, owner):
    fleet = Fleet(shared_project, jobs=[{"name": shared_project.unique("big"), "memory": "20G"}])
    host = fleet.host(owner.key)
    reason, = host.contact(gpu=1).messages
    shared_project.set("scheduler.min_interval", 50)
    try:
        assert "too recent" in host.contact(gpu=1).messages[0]
    finally:
        shared_project.set("scheduler.min_interval", 0)
    assert "memory" in reason and reason in page(owner, host).text


def test_it_says_why_a_client_does_not_even_ask(shared_project, fleet):
    owner, admin = Visitor(shared_project).sign_up(), Visitor(shared_project).sign_up(admin=True)
    host = fleet.host(owner.key, gpus=[Gpu(), Gpu(type="intel_gpu")])
    host.contact()
    assert "Intel GPU 0 tasks in progress This project has no app for it" in page(owner, host).text

    account = f"id = (SELECT account_id FROM host WHERE id = {host.host_id})"
    shared_project.sql("UPDATE account SET prefs = '<venue name=\"work\"><no_cuda>1</no_cuda>"
                       f"</venue>' WHERE {account}")
    assert "turn it off" not in page(owner, host).text
    shared_project.sql(f"UPDATE host SET venue = 'work' WHERE id = {host.host_id}")
    assert "NVIDIA GPU 0 tasks in progress Your project preferences turn" in page(owner, host).text
    shared_project.sql(f"UPDATE account SET banned = 1 WHERE {account}")
    assert "banned" in page(admin, host).text
