"""`stress --slurm` on a real one-node Slurm, which listens on the loopback address and lives in a temporary folder."""

import contextlib
import getpass
import ipaddress
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

CONFIG = """
ClusterName=opvet
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=ALL Default=YES
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


@contextlib.contextmanager
def daemon(*command):
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module", autouse=True)
def slurm():
    host = socket.gethostname()
    # The daemons bind to whatever this name resolves to.
    assert ipaddress.ip_address(socket.gethostbyname(host)).is_loopback, f"map {host} to 127.0.0.1 in /etc/hosts"
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opvet-slurm-")))
        folder.chmod(0o755)  # munged wants its socket within everyone's reach.
        settings = CONFIG.format(host=host.split(".")[0], ports=free_ports(), user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(settings)
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", str(folder / "slurm.conf"))
        subprocess.run(["/usr/sbin/mungekey", f"--keyfile={folder}/munge.key-file"], check=True)
        files = [f"--{name}={folder}/munge.{name}" for name in ("socket", "key-file", "pid-file", "seed-file")]
        stack.enter_context(daemon("/usr/sbin/munged", "--foreground", *files))
        wait_for((folder / "munge.socket").exists)
        stack.enter_context(daemon("/usr/sbin/slurmctld", "-D"))
        stack.enter_context(daemon("/usr/sbin/slurmd", "-D"))
        wait_for(lambda: output("sinfo", "--noheader", "--format=%T") == "idle")
        yield
        subprocess.run(["scancel", "--partition=main"], check=True)
        wait_for(lambda: not output("squeue", "--noheader"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    awkward = tmp_path / "it's 100%a $HOME"
    awkward.mkdir()
    monkeypatch.chdir(awkward)
    return awkward


def test_tasks_share_the_plan_and_are_merged(opvet_json, folder):
    script = "echo $OPVET_STRESS_RUN >> ran; test $((OPVET_STRESS_RUN % 5)) != 0"
    report = opvet_json("stress", "--runs", 20, "--slurm", 3, "--db", "h.db", "--", "sh", "-c", script)
    assert [(found["kind"], found["failures"], found["runs"]) for found in report["findings"]] == [
        ("intermittent", 4, 20)
    ]
    assert sorted(map(int, (folder / "ran").read_text().split())) == list(range(1, 21))
    assert opvet_json("history", "explain", "--db", "h.db")["runs"] == 20
    assert sorted(os.listdir()) == ["h.db", "ran"]


def test_a_cause_that_differs_between_tasks_is_explained(opvet_json, build):
    cpu = "$(test $SLURM_ARRAY_TASK_ID = 1 && echo Nehalem || echo Haswell)"
    script = f"qemu-x86_64 -cpu {cpu} {build}/examples/needs_avx2/needs_avx2 --gtest_filter=Before.*"
    [finding] = opvet_json("stress", "--runs", 12, "--slurm", 2, "--", "sh", "-c", script)["findings"]
    assert (finding["kind"], finding["features"][0]) == ("machine", "avx2")


def test_a_lost_task_is_reported_and_not_counted(opvet_json):
    script = "test $OPVET_STRESS_RUN != 5 || { scancel $SLURM_ARRAY_JOB_ID'_2'; sleep 60; }"
    report = opvet_json("stress", "--runs", 12, "--slurm", 3, "--", "sh", "-c", script)
    [finding] = report["findings"]
    assert (report["verdict"], finding["kind"], report["runs"], finding["missing_runs"]) == (
        "inconclusive",
        "lost",
        9,
        3,
    )
    assert finding["subject"].endswith("_2") and "CANCELLED" in finding["message"]


def test_a_refused_job_is_invalid(opvet_json):
    report = opvet_json("stress", "--runs", 2, "--slurm", 2, "--sbatch=--partition=absent", "--", "true")
    assert report["verdict"] == "invalid" and "partition" in report["findings"][0]["message"]


def test_ctrl_c_cancels_the_array(folder):
    command = ["opvet", "stress", "--runs", "8", "--slurm", "8", "--json", "--", "sh", "-c", "touch begun; sleep 100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as stress:
        wait_for((folder / "begun").exists)
        stress.send_signal(signal.SIGINT)
        report = json.load(stress.stdout)
    assert (report["verdict"], report["runs"]) == ("inconclusive", 0)
    assert not output("squeue", "--noheader")
