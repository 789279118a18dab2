"""Plan classes, from the file through the scheduler to a host."""

import pytest

from project import PLATFORM, ROOT
from simhost import GB, Gpu, SimHost

STARTER = (ROOT / "deploy" / "plan_class_spec.xml.in").read_text()


@pytest.fixture
def project(shared_project):
    return shared_project


def with_class(tags):
    return STARTER.replace(
        "</plan_classes>", f"<plan_class>\n<name>mine</name>\n{tags}\n</plan_class></plan_classes>")


def volunteer(project, *platforms):
    """Makes an app with jobs. Returns a function that asks for them from a new host."""
    app = project.add_app(platforms=platforms)
    project.submit(app, 20)
    key = project.json("user", "add", app + "@example.org", "--apps", app)["authenticator"]

    def ask(refused=False, **host):
        def contact():
            wants = {"gpu": 1} if host.get("gpus") else {"cpu": 1}
            return SimHost(project.url, key, name=project.unique("host"), **host).contact(**wants)
        if not refused:
            return project.wait_until(lambda: contact().tasks)[0].version
        reply = contact()
        assert not reply.tasks
        return reply.message
    return ask


def test_the_starter_classes_work(project):
    classes = {"cuda": "NVIDIA", "opencl_ati": "ATI", "opencl_intel_gpu": "intel_gpu",
               "opencl_apple_gpu": "apple_gpu"}
    ask = volunteer(project, *(f"{PLATFORM}__{name}" for name in [*classes, "mt"]))
    for name, kind in classes.items():
        version = ask(gpus=[Gpu(kind)])
        assert (version.plan_class, version.gpu_type, version.avg_ncpus) == (name, kind, 1)
    version = ask(cpus=12, prefs={"max_ncpus_pct": 50.0})
    assert (version.plan_class, version.avg_ncpus, version.cmdline) == ("mt", 6, "--nthreads 6")
    assert ask(gpus=[Gpu("Apple M1")]).gpu_type == "Apple M1"


def test_odd_hosts(project):
    project.set_plan_classes(with_class("""<gpu_type>nvidia</gpu_type><cuda/>
        <min_gpu_ram_mb>6144</min_gpu_ram_mb><cpu_feature>avx2</cpu_feature>"""))
    ask = volunteer(project, PLATFORM + "__mine", "i686-pc-linux-gnu__mine")
    capped = {"totalGlobalMem": 4.0 * GB, "available_ram": 4.0 * GB}
    assert ask(gpus=[Gpu(fields=capped)], cpu_features="flag " * 1500 + "avx2").gpus == 1
    for peak in (0.0, 1e20):
        assert 1e9 < ask(gpus=[Gpu(peak_flops=peak)]).flops < 1e14
    assert "GPU memory of at least 6 GB; this computer has 4 GB" in ask(
        refused=True, gpus=[Gpu(fields=capped, opencl=None)])
    assert "32-bit" in ask(refused=True, platforms=("i686-pc-linux-gnu",),
                           gpus=[Gpu(fields={"major": 12, "minor": 0})])


def test_a_broken_file_leaves_the_running_classes(project):
    project.set_plan_classes(with_class("<max_threads>2</max_threads>"))
    ask = volunteer(project, PLATFORM + "__mine")
    path = project.dir / "plan_class_spec.xml"
    line = STARTER.count("\n") + 2
    for tags in ("<max_threads>3<max_threads>", "<max_thread>3</max_thread>"):
        path.write_text(with_class(tags))
        assert f"plan_class_spec.xml: line {line}: <max_thread" in project.refused("reload")
    project.add_app()  # makes every service read the catalog again
    assert ask().avg_ncpus == 2

    path.write_bytes(with_class("<max_threads>3</max_threads>").encode("utf-16"))
    project.tender("reload")
    assert ask().avg_ncpus == 3
    assert "does not define its class" in project.set_plan_classes(STARTER).stderr
    assert "does not define" in ask(refused=True)
