"""random_edits.py - mix a user's and sessions' random edits with apply, sync, undo and redo.

Nothing that the user wrote may be lost, nor a session's work in a sync, and
a step that is reversed at once leaves no trace.
"""
import collections
import contextlib
import dataclasses
import json
import os
import re
import stat
import subprocess
from pathlib import Path

from soak import PROJECT, SESSIONS, agenttop, attempt, check, expect_fault, main, rng, scaled, test
from trees import (GIT, check_same, differences, new_project, random_edits, shell, snapshot,
                   snapshot_clone)

STEPS = 25
GIT_EDITS = ["git add -A", f"git add -A; {GIT} commit -qm more", "git reset -q --hard",
             "git clean -qfdx", f"{GIT} stash -q", "git branch other || git branch -D other"]


@dataclasses.dataclass
class Step:
    before: dict
    after: dict
    undone: bool = False


def checkpoints():
    return json.loads(agenttop("checkpoint", "list", "-f", "json"))


def contents(tree):
    return {content for path, (_, content) in tree.items() if path.startswith("./")}


def is_ignored(path):
    return re.search(r"/(\.env|x\.log)(/|$)|/private/", path)


def files_of(tree):
    """What git would compare: no folder, and of the permissions only the executable bit."""
    return {path: (mode & 0o170100, content) for path, (mode, content) in tree.items()
            if path.startswith("./") and not stat.S_ISDIR(mode) and not is_ignored(path)}


def check_work_is_kept(author, before, after):
    def lines(tree):
        return set(re.findall(author.encode() + rb"-[0-9a-f]+(?:-\d)?", b"\n".join(contents(tree))))

    lost = lines(before) - lines(after)
    check(not lost, f"a sync lost the session's {sorted(lost)[:3]}")


class Project:
    def __init__(self, name, is_repository):
        (PROJECT / name).mkdir()
        os.chdir(PROJECT / name)
        new_project(is_repository)
        self.is_repository = is_repository
        self.tree = self.read()
        self.steps = []    # turns and applies, oldest first
        self.undos = []    # those not yet redone: (the undo, the step that it reversed or None)
        self.owed = set()  # the user's content that a session or agenttop took out of the tree
        self.counts = collections.Counter()

    def read(self):
        tree = snapshot()
        if self.is_repository:
            git = subprocess.run("git show-ref --head; git ls-files -s", shell=True,
                                 capture_output=True)
            tree["git"] = (0, git.stdout + git.stderr)
        return tree

    def act(self, *words):
        """Runs agenttop. Returns the step, or None for a refusal, which must change nothing."""
        self.done = attempt(*words)
        before, self.tree = self.tree, self.read()
        self.owed |= {gone for gone in contents(before) - contents(self.tree) if b"user-" in gone}
        if self.done.returncode == 0:
            return Step(before, self.tree)
        check(self.done.returncode == 1 and b"conflict" in self.done.stderr,
              f"{words}: status {self.done.returncode}: {self.done.stderr!r}")
        check_same(self.tree, before, f"{words} failed, and changed files")
        self.counts["conflicts"] += 1
        return None

    def script(self, author="session"):
        git = rng.choice(GIT_EDITS) if self.is_repository and rng.random() < 0.4 else ""
        return f"{git}\n{random_edits(self.tree, author, rng.randint(1, 6))}"

    def edit(self):
        shell(random_edits(self.tree, "user", rng.randint(1, 4)))
        self.tree = self.read()

    def turn(self):
        step = self.act("run", "--rm", "--checkpoints", "--", "sh", "-c", self.script())
        if step.before != step.after:
            self.steps.append(step)
            self.counts["turns"] += 1

    def take(self, *words):
        """Applies the clone. Returns the step, or None after a conflict."""
        known = [entry["id"] for entry in checkpoints()]
        step = self.act("apply", "clone", *words)
        if any(entry["cause"] == "apply" and entry["id"] not in known for entry in checkpoints()):
            self.steps.append(step)
            self.counts["applies"] += 1
        else:
            check(not step or step.before == step.after, "an apply has no checkpoint")
        return step

    @contextlib.contextmanager
    def clone(self, then=""):
        self.author = f"clone{rng.getrandbits(32):x}"
        agenttop("run", "--clone", "-n", "clone", "--", "sh", "-c",
                 f"{self.script(self.author)}\n{then}\ntrue")
        yield SESSIONS / "clone/clone"
        agenttop("rm", "--force", "clone")

    def apply(self):
        with self.clone():
            if rng.random() < 0.5:
                self.edit()
            self.take(*rng.choice([[], ["--force"]]))

    def apply_part(self):
        """Some paths and then the rest give what the clone has."""
        start = files_of(self.tree)
        with self.clone() as clone:
            work = files_of(snapshot_clone(clone))
            changed = [path for path, _, _ in differences(work, start) if path in work]
            chosen = rng.sample(changed, (len(changed) + 1) // 2)
            if not chosen or not self.take("--force", "--", *chosen):
                return
            for path, _, _ in differences(files_of(self.tree), start):
                check(any(f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/")
                          for other in chosen), f"{path!r} was not chosen, and is applied")
            check(all(files_of(self.tree).get(path) == work[path] for path in chosen),
                  f"not all of {chosen} were applied")
            self.counts["partial applies"] += 1
            if self.take("--force"):
                check_same(files_of(self.tree), work, "the rest was not applied")

    def sync(self):
        commit = f"git add -A; {GIT} commit -qm work; echo later >b"
        with self.clone(rng.choice(["", commit])) as clone:
            self.edit()
            shell(rng.choice(["", f"git add -A; {GIT} commit -qm mine"]))
            self.tree = self.read()
            before, done = snapshot_clone(clone), attempt("sync", "clone")
            after = snapshot_clone(clone)
            check_same(self.read(), self.tree, "a sync changed the project")
            if b"synced" not in done.stdout:
                check(b"up to date" in done.stdout or b"in the way" in done.stderr, f"{done}")
                return check_same(after, before, "a sync failed, and changed the clone")
            check_work_is_kept(self.author, before, after)
            for command, tree in [("undo", before), ("redo", after)]:
                agenttop(command, "clone")
                check_same(snapshot_clone(clone), tree, f"the {command} of a sync is not exact")
            self.counts["syncs with conflicts" if done.returncode else "syncs"] += 1
            if not done.returncode and self.take("--force"):
                check_same(files_of(self.tree), files_of(after), "a synced clone applied otherwise")
            check(not re.search(rb"<{7} session", b"".join(contents(self.tree))), "markers landed")

    def reverse(self, command, step):
        is_untouched = self.tree == step.after
        reversal = self.act(command)
        if is_untouched:
            check(reversal, f"{command} failed with no edit in between: {self.done.stderr!r}")
            check_same(self.tree, step.before, f"{command} did not give the earlier tree")
        self.counts[f"{'exact' if is_untouched else 'merged'} {command}s"] += bool(reversal)
        return reversal

    def undo(self):
        step = next((step for step in reversed(self.steps) if not step.undone), None)
        if step and (undo := self.reverse("undo", step)):
            step.undone = True
            self.undos.append((undo, step))

    def redo(self):
        if self.undos and self.reverse("redo", self.undos[-1][0]):
            self.undos.pop()[1].undone = False

    def undo_and_redo(self):
        self.undo()
        self.redo()

    def play(self, count):
        clones = [self.apply, self.apply_part, self.sync] if self.is_repository else [self.turn] * 3
        actions = [self.edit, self.turn, self.undo, self.redo, self.undo_and_redo, *clones]
        for action in rng.choices(actions, [4, 4, 4, 2, 3, 2, 1, 2], k=count):
            action()

    def check_nothing_is_lost(self):
        """Returns to one checkpoint after another, until all that is missing has been seen."""
        missing = self.owed - contents(self.read())
        self.counts["contents brought back"] += len(missing)
        for entry in checkpoints():
            if missing:
                agenttop("undo", "--to", entry["id"])
                missing -= contents(snapshot())
        check(not missing, f"neither the tree nor a checkpoint has {sorted(missing)[:3]}")


@test("random edits, turns, applies, syncs, undos and redos lose nothing that the user wrote")
def _():
    counts = collections.Counter()
    for number in range(scaled(100)):
        project = Project(str(number), is_repository=number % 3 != 1)
        project.play(STEPS)
        project.check_nothing_is_lost()
        counts += project.counts
    check(counts["partial applies"] and counts["syncs"] + counts["syncs with conflicts"],
          f"no partial apply, or no sync: {counts}")
    return ", ".join(f"{count} {what}" for what, count in sorted(counts.items()))


@test("the checks detect a lost file, and an undo that is not exact")
def _():
    project = Project("faults", is_repository=False)
    step = project.act("run", "--rm", "--checkpoints", "--", "touch", "made")
    step.before = {**step.before, "./.gitignore": (0o100600, step.before["./.gitignore"][1])}
    with expect_fault("did not give the earlier tree"):
        project.reverse("undo", step)

    Path("notes").write_text("user-notes")
    project.tree = project.read()
    project.act("run", "--rm", "--no-checkpoints", "--", "rm", "notes")
    with expect_fault("neither the tree nor a checkpoint has [b'user-notes']"):
        project.check_nothing_is_lost()
    with expect_fault("a sync lost the session's"):
        check_work_is_kept("session", {"./a": (0o100644, b"session-1f")}, {})


main()
