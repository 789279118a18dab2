"""What `make install` puts where, and the references that are made from the command table."""

import os
import re
import subprocess

import pytest

from dbserver import run
from project import BUILD, ROOT, run_tender

sanitized = pytest.mark.skipif(BUILD.name == "sanitized", reason="built with other flags")


def make(target, root):
    run("make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", target,
        f"DESTDIR={root}", "PREFIX=/usr")


def files_in(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@sanitized
def test_install_and_uninstall(tmp_path):
    make("install", tmp_path)
    assert {"usr/bin/tender", "usr/bin/tender-web", "usr/share/tender/sql/001_schema.sql",
            "usr/share/man/man1/tender.1", "usr/share/bash-completion/completions/tender",
            "usr/share/doc/tender/docs/operations.md", "etc/logrotate.d/tender"
            } <= files_in(tmp_path)
    assert "\nExecStart=/usr/bin/tender " in \
        (tmp_path / "usr/lib/systemd/system/tender@.service").read_text()
    assert not [name for name in files_in(tmp_path)
                if re.search(f"{tmp_path}|@PREFIX@".encode(), (tmp_path / name).read_bytes())]

    project = tmp_path / "var/lib/tender/mine/tender.conf"
    project.parent.mkdir(parents=True)
    project.touch()
    make("uninstall", tmp_path)
    assert files_in(tmp_path) == {"var/lib/tender/mine/tender.conf"}


@sanitized
@pytest.mark.parametrize("program", sorted(BUILD.glob("bin/*")), ids=lambda path: path.name)
def test_programs_are_hardened(program):
    elf = run("readelf", "--wide", "--program-headers", "--dynamic", "--dyn-syms", program)
    for mark in (r"FLAGS_1.* PIE", "GNU_RELRO", "BIND_NOW", r"GNU_STACK.* RW ", "__stack_chk_fail",
                 r"__\w+printf_chk"):
        assert re.search(mark, elf), mark


def test_commands_page_is_current():
    assert (ROOT / "docs" / "commands.md").read_text() == run_tender("manual", "markdown").stdout, \
        "run `make docs`"


def test_man_page_has_every_command():
    page = run_tender("manual", "man").stdout.replace("\\-", "-")
    commands = re.findall(r"^## (.*)", run_tender("manual", "markdown").stdout, re.M)
    assert len(commands) > 40 and all(f"\n.SS {name}" in page for name in commands)
    assert ".B --quorum N\n" in page


@pytest.mark.parametrize("line, offers", [
    ("mig", "migrate"),
    ("-C app ap", "app"),
    ("--json app ", "add list set"),
    ("batch re", "resume retry"),
    ("app add x --quo", "--quorum"),
    ("app add --title ", ""),
    ("migrate --", "--dir --dry-run --help --json"),
    ("-C dep", "deploy"),
])
def test_completion(line, offers):
    script = run_tender("manual", "bash").stdout + \
        'COMP_WORDS=(tender "$@"); COMP_CWORD=$#; _tender; echo "${COMPREPLY[*]}"'
    done = subprocess.run(["bash", "-uc", script, "bash", *line.split(" ")], cwd=ROOT, text=True,
                          capture_output=True)
    assert (done.stdout, done.stderr) == (offers + "\n", "")
