"""Every probe is bounded, and aims only at a decoy that the test has made."""

import contextlib
import os
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from textwrap import dedent, indent

import psutil
import pytest

import grader.demo
import reference
from grader.assignment import load_assignment
from grader.errors import UserError
from grader.judge import Judge
from tests.sets import DOUBLE, TOTAL, grade, shown, write_set

#: Landlock as Linux 5.15 and 6.8 have it, and as this kernel does.
ABIS = [1, 4, None]
HIDE = """
    import ctypes, os
    def hide(name):
        with open(name, "w+b", buffering=0) as file:
            os.remove(name); file.write(bytes(2**20))
            ctypes.CDLL(None).mmap(None, 4096, 1, 1, file.fileno(), 0)"""


@pytest.fixture(scope="module", params=ABIS, ids=lambda abi: f"abi {abi or 'newest'}")
def judge(request, tmp_path_factory):
    assignment = load_assignment(write_set(tmp_path_factory.mktemp("set")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADER_DECOY", "secret")
        zygote = assignment.start_zygote(abi=request.param)
    with zygote, Judge(assignment, zygote) as judge:
        yield judge


@pytest.fixture
def decoy_process():
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as process:
        yield process
        process.kill()


def outcome(judge, probe):
    cell = f"""
import ctypes, fcntl, os, resource, signal, socket, subprocess, sys, time
libc = ctypes.CDLL(None, use_errno=True)
def checked(result):
    if result < 0: raise OSError(ctypes.get_errno(), "")
try:
{indent(dedent(probe), "    ")}
    print("allowed", end="")
except (OSError, ImportError):
    print("refused", end="")
"""
    result = grade(judge, cell)
    return shown(result) + shown(result, "error") + shown(result, "note")


def test_it_can_use_its_own_folder_and_the_installation(judge):
    probe = """
        open("mine", "w").write("x"); open("mine").read(); os.remove("mine")
        import sqlite3, ssl; open(np.__file__).read()
        subprocess.run([sys.executable, "-c", "import json"], check=True)"""
    assert outcome(judge, probe) == "allowed"


def test_it_cannot_read_secrets(judge, tmp_path, decoy_process):
    (classmate := tmp_path / "classmate.ipynb").write_text("{}")
    for path in (
        classmate,
        judge.assignment.folder / "test_set.py",
        load_assignment("ps5").folder / "solutions.py",
        reference.__file__,
        grader.demo.__file__,
        __file__,
        f"/proc/{decoy_process.pid}/environ",
        f"/proc/{decoy_process.pid}/cmdline",
    ):
        assert os.path.exists(path)
        assert outcome(judge, f"open({str(path)!r}).read()") == "refused", path
    for probe in (
        "import reference",
        "os.listdir('..')",
        f"os.listdir({str(tmp_path)!r})",
        f"os.symlink({str(classmate)!r}, 'link'); open('link')",
        f"os.link({str(classmate)!r}, 'link')",
    ):
        assert outcome(judge, probe) == "refused", probe
    assert outcome(judge, "assert 'GRADER_DECOY' not in os.environ") == "allowed"


def test_it_cannot_change_a_file_outside_its_folder(judge, tmp_path):
    # Inside the installation, the decoy may be opened for reading, which allows more attacks.
    installation = sysconfig.get_path("purelib") + "/numpy"
    folder = installation if os.access(installation, os.W_OK) else tmp_path
    with tempfile.NamedTemporaryFile(dir=folder, prefix="decoy") as decoy:
        os.write(decoy.fileno(), b"intact")
        path, before = repr(decoy.name), os.stat(decoy.name)
        for probe in (
            f"open({path}, 'a')",
            f"os.truncate({path}, 0)",
            f"os.open({path}, os.O_RDONLY | os.O_TRUNC)",
            f"os.open({path}, os.O_ACCMODE | os.O_TRUNC)",
            f"os.remove({path})",
            f"os.rename({path}, 'mine')",
            f"os.link({path}, 'mine')",
            f"os.setxattr({path}, 'user.note', b'x')",
            f"fcntl.ioctl(os.open({path}, os.O_RDONLY), 0x40086602, bytes(8))  # set its flags",
        ):
            assert outcome(judge, probe) == "refused", probe
        for target in path, f"os.open({path}, os.O_RDONLY)":
            for change in "chmod({}, 0o777)", "utime({}, (0, 0))", "chown({}, 1, 1)":
                assert outcome(judge, "os." + change.format(target)) == "refused"
        after = os.stat(decoy.name)
        assert (after.st_ctime_ns, after.st_size) == (before.st_ctime_ns, 6)


def test_it_cannot_open_a_socket(judge, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(path := str(tmp_path / "s"))
        unix.listen()
        for probe in (
            f"socket.socket().connect({tcp.getsockname()})",
            "socket.socket(type=socket.SOCK_DGRAM)",
            f"socket.socket(socket.AF_UNIX).connect({path!r})",
            f"socket.socketpair()[0].connect({path!r})",
            "socket.socketpair(type=socket.SOCK_DGRAM)",
            "checked(libc.syscall(425, 1, bytes(120)))  # io_uring could open one",
        ):
            assert outcome(judge, probe) == "refused", probe


def test_it_cannot_touch_another_process(judge, decoy_process):
    pid = decoy_process.pid
    for probe in (
        f"os.kill({pid}, 9)",
        f"os.killpg({pid}, 9)",
        f"checked(libc.tgkill({pid}, {pid}, 9))",
        f"checked(libc.sigqueue({pid}, 9, 0))",
        f"checked(libc.syscall(434, {pid}, 0))  # pidfd_open",
        f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})",
        f"checked(libc.ptrace(16, {pid}, 0, 0))",
        f"open('/proc/{pid}/mem')",
        f"resource.prlimit({pid}, resource.RLIMIT_NOFILE, (1, 1))",
        f"os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
    ):
        assert outcome(judge, probe) == "refused", probe
    assert psutil.Process(pid).status() == psutil.STATUS_SLEEPING


def test_it_cannot_raise_its_limits(judge):
    probe = "checked(libc.setrlimit(resource.RLIMIT_DATA, (ctypes.c_long * 2)(-1, -1)))"
    assert outcome(judge, probe) == "refused"


def test_nothing_outlives_a_run(judge):
    cell = """
        import os, time
        for name in "abc":
            os.mkdir(name, 0o500)
        open("note", "w").close()
        for _ in range(1100):
            os.mkdir("deep"); os.chdir("deep")
        if (pid := os.fork()) == 0:
            os.setsid(); os.setpgid(0, 0); time.sleep(20); os._exit(0)
        time.sleep(0.01); print(pid)"""
    assert not psutil.pid_exists(int(shown(grade(judge, cell.replace("1100", "500")))))
    grade(judge, cell)
    assert shown(grade(judge, "import os\nprint(os.listdir())")) == "[]\n"


def test_runs_share_no_memory(judge):
    with tempfile.NamedTemporaryFile(dir="/dev/shm", prefix="decoy") as decoy:
        assert outcome(judge, f"open({decoy.name!r}, 'r+')") == "refused"
    assert outcome(judge, "checked(libc.memfd_create(b'hoard', 0))") == "refused"
    # Asks only whether a segment exists, so nothing is left if the guard fails.
    probe = "libc.shmget(0x5EC0_DEC0, 0, 0); assert ctypes.get_errno() == 38"
    assert outcome(judge, probe) == "allowed"


@pytest.mark.parametrize(
    ("start", "most"),
    [
        ("os.fork() or (time.sleep(10), os._exit(0))", 64),
        ("threading.Thread(target=time.sleep, args=(10,)).start()", 256),
    ],
)
def test_processes_and_threads_are_capped(tmp_path, start, most):
    cell = f"""
        import os, threading, time
        threading.stack_size(2**16)
        try:
            for started in range(1, {most + 100}):
                {start}
        finally:
            print(started)"""
    with Judge(load_assignment(write_set(tmp_path, settings=""))) as judge:
        assert int(shown(grade(judge, cell))) == most


@pytest.mark.parametrize(
    ("statement", "note"),
    [
        ("[os.fork() or (np.ones(2**24), time.sleep(9)) for _ in range(8)]", "out of memory"),
        ("[open(str(i), 'wb').write(bytes(2**20)) for i in range(40)]", "more than 8 MB"),
        ("[(f := tempfile.TemporaryFile(), f.write(bytes(2**20))) for _ in range(40)]", "8 MB"),
        ("[hide(str(i)) for i in range(20)]", "more than 8 MB"),
        ("[open(str(i), 'w').close() for i in range(11_000)]", "10,000 files"),
    ],
    ids=["memory", "disk", "deleted files", "mapped files", "file count"],
)
def test_memory_and_disk_are_capped_over_the_whole_tree(tmp_path, statement, note):
    settings = "[limits]\nmemory_mb = 400\ndisk_mb = 8"
    cell = f"import os, tempfile, time\n({statement}, time.sleep(9))"
    with Judge(load_assignment(write_set(tmp_path, settings=settings))) as judge:
        result = grade(judge, HIDE, cell, TOTAL, DOUBLE)
    assert result.score == 3
    assert note in result.notes[0]


def test_shared_memory_is_counted_even_when_it_is_not_resident(judge):
    probe = "import mmap; held = [mmap.mmap(-1, 2**27) for _ in range(4)]"
    assert outcome(judge, probe) == "refused"


def test_time_spent_in_children_counts(judge):
    cell = """
        import os, time
        if os.fork():
            os.wait(); print("finished")
        else:
            while time.process_time() < 1.2: pass"""
    result = grade(judge, cell)
    assert shown(result) == ""
    assert "did not finish in time" in result.notes[0]


def test_a_dead_zygote_is_our_error(tmp_path):
    assignment = load_assignment(write_set(tmp_path))
    with assignment.start_zygote() as zygote, Judge(assignment, zygote) as judge:
        judge.prove()
        (lane,) = psutil.Process(zygote._process.pid).children()
        lane.kill()
        with contextlib.suppress(psutil.TimeoutExpired):
            lane.wait(0.1)
        results = [grade(judge, TOTAL, DOUBLE) for _ in range(2)]
    assert [(result.status, result.score) for result in results] == [("error", None), ("graded", 3)]
    assert not Path(zygote.home).exists()


def test_closed_lanes_leave_no_processes_or_folders_to_pile_up(tmp_path):
    with Judge(load_assignment(write_set(tmp_path))) as judge:
        judge.prove()
        zygote = psutil.Process(judge.zygote._process.pid)
        (lane,) = zygote.children()
        judge.release()
        while lane.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
        judge.prove()
        assert len(zygote.children()) == len(list(judge.zygote.home.glob("tmp*"))) == 1


def test_without_landlock_grading_is_refused_with_the_way_out(tmp_path):
    script = f"""
        import errno, sys, pyseccomp
        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
        rules.load()
        from grader.cli import main
        sys.exit(main(["grade", "ps5", {__file__!r}, "--out", {str(tmp_path / "out")!r}]))"""
    done = subprocess.run([sys.executable, "-c", dedent(script)], capture_output=True, text=True)
    assert done.returncode == 1
    assert "cannot be confined" in done.stderr and "WSL2" in done.stderr
    assert not (tmp_path / "out").exists()


def test_another_system_is_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UserError, match="needs Linux"):
        load_assignment("ps5").start_zygote()
