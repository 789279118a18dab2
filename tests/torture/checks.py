"""Compares the hosts' record with the database, the results folder and `tender audit`.

Each check yields a line for each thing that is wrong."""

import zlib

from living import DONE
from rig import APPS, CREDIT_PER_JOB


def no_result_is_lost(rig):
    stored = dict(rig.project.sql("SELECT CONCAT(name, '_', task_id MOD 1000), stderr FROM result "
                                  "JOIN job ON id = task_id DIV 1000"))
    for name in rig.ledger.acknowledged:
        if stored.get(name) not in rig.ledger.reports[name]:
            yield f"{name} was acknowledged, but its stored report is {stored.get(name)!r}"


def no_upload_is_lost(rig):
    """A host reports a success only once its upload was acknowledged, and all are right."""
    for name, marks in rig.project.sql("SELECT name, marks FROM job"):
        path = rig.project.dir / "results" / name / "out"
        if set(marks) & set("MI"):
            yield f"{name} has a missing or invalid output: {marks}"
        elif "C" in marks and (not path.exists() or zlib.crc32(path.read_bytes()) !=
                               rig.ledger.uploads.get(f"{name}_{marks.index('C')}")):
            yield f"{path} is not what the canonical copy uploaded"


def no_task_goes_to_two_hosts(rig):
    for name, machines in rig.ledger.machines.items():
        if len(machines) > 1:
            yield f"{name} went to {sorted(machines)}"


def every_job_ends_once(rig):
    project = rig.project
    jobs = project.sql("SELECT job.name, job.state, marks, app.name FROM job JOIN batch ON "
                       "batch.id = batch_id JOIN app ON app.id = app_id")
    assimilated = set(rig.assimilated.read_text().split())
    for name in rig.jobs ^ {name for name, *_ in jobs}:
        yield f"{name} was submitted or is stored, but not both"
    for name, state, marks, app in jobs:
        if int(state) != DONE or marks.count("C") != 1 or marks.count("V") < APPS[app] - 1:
            yield f"{name} is in state {state} with {marks}"
        elif APPS[app] == 1 and name not in assimilated:
            yield f"{name} was never assimilated"
    credit = CREDIT_PER_JOB * sum(marks.count("C") + marks.count("V") for _, _, marks, _ in jobs)
    for total, due in {"SUM(done) FROM batch": len(jobs), "SUM(credit) FROM account": credit,
                       "SUM(credit) FROM host_credit": credit}.items():
        if abs((found := project.number(f"SELECT {total}")) - due) > 0.01:
            yield f"{total} is {found}, where {due} is due"


def the_audit_passes(rig):
    audit = rig.project.tender("audit", check=False)
    if audit.returncode != 0:
        yield audit.stdout + audit.stderr


CHECKS = (no_result_is_lost, no_upload_is_lost, no_task_goes_to_two_hosts, every_job_ends_once,
          the_audit_passes)


def violations(rig):
    """By the name of each check that fails, its first few findings."""
    return {check.__name__: found[:5] for check in CHECKS if (found := list(check(rig)))}
