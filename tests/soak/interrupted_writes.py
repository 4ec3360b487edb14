"""interrupted_writes.py - kill, interrupt or fill the disk under apply, sync, undo or a rollback.

A moment is a system call that changes a file or waits for a child. strace stops the command there,
so the test can see how far the write has come before it injects the fault. The disks are tmpfs
mounts, and one is made full by shrinking it to what it holds.
"""
import collections
import contextlib
import ctypes
import json
import os
import re
import signal
import subprocess
from pathlib import Path

from soak import (PROJECT, SESSIONS, STORAGE, agenttop, attempt, check, eventually, expect_fault,
                  main, rng, scaled, test)
from trees import (GIT, check_same, differences, new_project, random_edits, shell, snapshot,
                   snapshot_clone)

ROUNDS_PER_PROJECT = 25
CALLS = ("mkdirat,renameat,renameat2,unlinkat,symlinkat,linkat,write,fchmod,?chmod,fchmodat,fsync,"
         "fdatasync,syncfs,wait4,waitid")
JOURNALS = STORAGE / "state/writes"
TEMPORARY = re.compile(r"\.agenttop-|\.new$|\.next$|^(writes|scratch|interrupted-.*|tmp_.*)$")
ROOMY = "size=4g,nr_inodes=1m"
CLONE_NEWNS, CLONE_NEWUSER, MS_REMOUNT = 0x20000, 0x10000000, 32
libc = ctypes.CDLL(None, use_errno=True)


def mount(path, options, flags=0):
    return libc.mount(b"tmpfs", bytes(path), b"tmpfs", ctypes.c_ulong(flags), options.encode()) == 0


def enter_namespace():
    """This process may then mount. What it executes is an ordinary user's, as before."""
    uid, gid = os.getuid(), os.getgid()
    check(libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "unshare failed")
    for name, text in [("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"),
                       ("gid_map", f"{gid} {gid} 1")]:
        Path("/proc/self", name).write_text(text)
    check(mount(Path.home(), ROOMY + ",mode=755"), "mount failed")


def fill(disk):
    def shrink():
        use = os.statvfs(disk)
        size, inodes = (use.f_blocks - use.f_bfree) * use.f_frsize, use.f_files - use.f_ffree
        # With inodes to spare, a file can be created and not written.
        check(mount(disk, f"size={size},nr_inodes={inodes + rng.choice([0, 1000])}", MS_REMOUNT),
              f"{disk} cannot be shrunk")
    eventually(shrink)


def traced(words, *options):
    """-DD keeps the command our child, and strace out of its process group."""
    return subprocess.Popen(
        ["strace", "-DD", "-o", "/tmp/calls", "-e", f"trace={CALLS}", *options, "agenttop", *words],
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
        start_new_session=True, env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})


def list_moments(words):
    """Runs the command. Returns each (call, its number), and those from the journal's creation."""
    process = traced(words)
    errors = process.communicate()[1]
    check(process.returncode == 0, f"{words}: {errors!r}")
    seen, moments, first = collections.Counter(), [], None
    for call, rest in re.findall(r"^(\w+)\((.*)", Path("/tmp/calls").read_text(), re.MULTILINE):
        if first is None and call == "mkdirat" and "writes" in rest:
            first = len(moments)
        seen[call] += 1
        moments.append((call, seen[call]))
    check(first is not None, f"{words} wrote no journal")
    return moments, moments[first:]


def stop_at(words, call, number):
    """Returns the process, and whether it stopped there before it could end."""
    process = traced(words, "-e", f"inject={call}:signal=STOP:when={number}")
    event = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    return process, event.si_code == os.CLD_STOPPED


def finish(process, *signals):
    for number in signals:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, number)
    errors = process.communicate(timeout=60)[1]
    check(process.returncode in (0, 1, 125, 130, -signal.SIGINT, -signal.SIGKILL),
          f"status {process.returncode}: {errors!r}")
    return process.returncode


def phase():
    for name, pattern in [("swapping", "*/changes"), ("committed", "*/done"), ("staging", "*")]:
        if any(JOURNALS.glob(pattern)):
            return name
    return "outside the write"


class Project:
    """Its clone's work is applied and undone in turn, so the tree has only two right states."""
    cause, whose = "apply", []

    def __init__(self, name, has_own_disk):
        self.name, self.top = name, PROJECT / name
        self.top.mkdir(parents=True)
        self.disks = [Path.home()]
        if has_own_disk:
            check(mount(self.top, ROOMY + ",mode=755"), "mount failed")
            self.disks.append(self.top)
        os.chdir(self.top)
        new_project(is_repository=True)
        # The clone lacks ignored files, so one could be in the way of its work.
        shell("git clean -qfdX; mkdir -p old/inner to-file; "
              "for f in edited old/inner/f to-file/f to-folder; do echo $f >$f; done; "
              f"git add -A; {GIT} commit -qm second; echo mine >>edited")
        self.make_work("sed -i 1d edited; rm -r old to-file to-folder; echo 1 >to-file; "
                       "mkdir -p to-folder/inner; echo 2 >to-folder/inner/f\n"
                       + random_edits({path: state for path, state in snapshot().items()
                                       if not re.search("edited|old|to-", path)}, "session", 12))
        self.record = SESSIONS / name / "clone/book/state"
        self.unapplied_record = self.record.read_text()
        self.trees, self.moments = [], []
        for self.is_applied in (False, True):
            self.trees.append(self.read())
            self.moments.append(list_moments(self.command()))
        self.is_applied = False
        check(len(differences(*self.trees)) >= 8, f"{self.cause} changed too little")

    def make_work(self, script):
        agenttop("run", "--clone", "-n", self.name, "--", "sh", "-c", script)

    def read(self):
        return snapshot()

    def command(self):
        return ["undo"] if self.is_applied else ["apply", self.name]

    def check_tree(self):
        tree = self.read()
        before, after = (len(differences(tree, known)) for known in self.trees)
        self.is_applied = after < before
        check_same(tree, self.trees[self.is_applied], "the tree is half written")
        check((self.record.read_text() != self.unapplied_record) == self.is_applied,
              "the clone's record disagrees")

    def check_store(self):
        entries = json.loads(agenttop("checkpoint", "list", *self.whose, "-f", "json"))
        applies = [entry for entry in entries
                   if entry["cause"] == self.cause and not entry["undone"]]
        check(len(applies) == self.is_applied, "the log of checkpoints disagrees")
        # The draft of a session's record goes when the session is next locked.
        if list((SESSIONS / self.name).glob("record.json.*.new")):
            agenttop("apply", self.name, "--dry-run")
        left = [os.path.join(folder, name) for folder, folders, files in os.walk(Path.home())
                for name in folders + files if TEMPORARY.search(name)]
        check(not left, f"temporary files are left: {left[:5]}")

    def play(self, counts):
        was_applied, words = self.is_applied, self.command()
        fault = rng.choice(["SIGKILL", "Ctrl-C", "full disk"])
        everywhere, in_write = self.moments[was_applied]
        # Most calls of a write stage files or remove its journal, so renames get a share too.
        renames = [moment for moment in in_write if moment[0].startswith("rename")]
        moment = rng.choice(rng.choices([everywhere, in_write, renames], [1, 5, 4])[0])
        process, stopped = stop_at(words, *moment)
        counts.update([fault, phase() if stopped else "outside the write"])
        self.doing = f"{fault} at {moment} of {words}, {phase()}, on {len(self.disks)} disks"

        if fault == "full disk":
            for disk in rng.sample(self.disks, rng.randint(1, len(self.disks))):
                fill(disk)
        sent = {"SIGKILL": [signal.SIGKILL], "Ctrl-C": [signal.SIGINT]}.get(fault, [])
        status = finish(process, *sent, signal.SIGCONT)
        if fault == "SIGKILL" and rng.random() < 0.3:
            fill(rng.choice(self.disks))
        while phase() == "swapping" and rng.random() < 0.6:
            check(fault == "SIGKILL", "the rollback was left to the next command")
            process, stopped = stop_at(["list"], "renameat2", rng.randint(1, 6))
            counts["kills of a rollback"] += stopped
            finish(process, signal.SIGKILL)

        attempt("list")
        self.check_tree()
        check(status != 0 or self.is_applied != was_applied, "it succeeded, and wrote nothing")
        check(status != 1 or self.is_applied == was_applied, "it failed, and wrote the files")
        for disk in self.disks:
            check(mount(disk, ROOMY, MS_REMOUNT), "remount failed")
        self.check_store()

    def close(self):
        """What the faults left in the store must still serve both commands."""
        for _ in range(2):
            agenttop(*self.command())
            self.check_tree()
        agenttop("rm", "--force", self.name)
        shell(f"rm -rf {STORAGE}/data/checkpoints {STORAGE}/*/trash")


class PartlyAppliedProject(Project):
    def command(self):
        paths = ["--", "edited", "old", "to-file", "to-folder"]
        return super().command() + ([] if self.is_applied else paths)


class SyncedProject(Project):
    """The project has the changes, and the clone is written, with its git files."""
    cause = "sync"

    def make_work(self, script):
        self.whose = [self.name]
        super().make_work(f"echo own >own; git add own; {GIT} commit -qm own; echo own >>own")
        shell(f"{script}; git add -A; {GIT} commit -qm third; echo more >>edited")

    def read(self):
        """Without HEAD's id, which differs with the time of each sync."""
        tree = snapshot_clone(SESSIONS / self.name / "clone")
        return {**tree, "git": (0, tree["git"][1].split(b"\n", 1)[1])}

    def command(self):
        return ["undo" if self.is_applied else "sync", self.name]


@test("after a fault at a random moment of apply, sync or undo, all is before or all is after")
def _():
    enter_namespace()
    counts, rounds = collections.Counter(), scaled(1000)
    per_project = min(ROUNDS_PER_PROJECT, (rounds + 2) // 3)
    for number, done in enumerate(range(0, rounds, per_project)):
        kind = [Project, PartlyAppliedProject, SyncedProject][number % 3]
        project = kind(f"p{number}", has_own_disk=number % 2)
        for _ in range(min(per_project, rounds - done)):
            try:
                project.play(counts)
            except Exception:
                print(f"# {project.doing}")
                raise
        project.close()
    within = rounds - counts["outside the write"]
    check(within > rounds / 2, f"only {within} of {rounds} moments were within a write")
    return f"{within} of {rounds} moments were within a write: {dict(sorted(counts.items()))}"


@test("the checks detect a half-written tree, a stale record and a temporary file")
def _():
    project = Project("faults", has_own_disk=False)
    agenttop("apply", "faults")
    project.check_tree()
    Path(f"{project.record}.next").touch()
    with expect_fault("temporary files are left"):
        project.check_store()
    project.record.write_text(project.unapplied_record)
    with expect_fault("record disagrees"):
        project.check_tree()
    os.remove("to-file")
    with expect_fault("half written"):
        project.check_tree()


main()
