"""Machines on a network of their own. Each is a namespace that only a descriptor and its processes
keep, so nothing is left behind, and nothing touches the real network."""

import contextlib
import ctypes
import os

from dbserver import run

CLONE_NEWNET = 0x40000000
libc = ctypes.CDLL(None, use_errno=True)


def current():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


@contextlib.contextmanager
def inside(namespace=None):
    """The threads and processes started meanwhile stay there. With None, makes a new one."""
    before = current()
    failed = libc.setns(namespace, CLONE_NEWNET) if namespace else libc.unshare(CLONE_NEWNET)
    assert not failed, os.strerror(ctypes.get_errno())
    try:
        yield
    finally:
        libc.setns(before, CLONE_NEWNET)
        os.close(before)


def ip(*commands):
    run("ip", "-batch", "-", input="\n".join(commands) + "\n")


@contextlib.contextmanager
def switch(address):
    """Moves the caller to a new namespace, with a bridge that Machines plug into."""
    with inside():
        ip("link set lo up", "link add name switch type bridge",
           f"address add {address}/24 dev switch", "link set switch up")
        yield


class Machine:
    def __init__(self, address):
        self.address = address
        self.port = "port" + address.rpartition(".")[2]
        with inside():
            self.namespace = current()
        ip(f"link add name {self.port} type veth peer name eth0 "
           f"netns /proc/{os.getpid()}/fd/{self.namespace}",
           f"link set {self.port} master switch up")
        with inside(self.namespace):
            ip("link set lo up", f"address add {address}/24 dev eth0", "link set eth0 up")

    @contextlib.contextmanager
    def cut_off(self):
        """Its packets vanish, and neither side is told."""
        ip(f"link set {self.port} nomaster")
        try:
            yield
        finally:
            ip(f"link set {self.port} master switch")

    def close(self):
        os.close(self.namespace)
