"""trees.py - random edits of a work tree, and snapshots to compare it with."""
import os
import shlex
import stat
import subprocess

from soak import check, rng

NAMES = ["a", "a.b", "b", "lib", "lib-2", "two words", "new\nline", "-rf", "ü*?", 'q"\\', ".env",
         "x.log", "private", os.fsdecode(b"\xff\xfe"), "n" * 255]
IGNORED = ".env\n*.log\nprivate/\n"
GIT = "git -c user.name=Ada -c user.email=ada@example.test -c gc.auto=0"


def shell(script):
    subprocess.run(["sh", "-c", script], stdin=subprocess.DEVNULL, capture_output=True)


def snapshot(top="."):
    """Each path's mode, and its content or target. It leaves out .git."""
    found = {}
    for entry in os.scandir(top):
        mode = entry.stat(follow_symlinks=False).st_mode
        if entry.name == ".git":
            continue
        if stat.S_ISDIR(mode):
            found[entry.path] = (mode, b"")
            found.update(snapshot(entry.path))
        elif stat.S_ISLNK(mode):
            found[entry.path] = (mode, os.fsencode(os.readlink(entry.path)))
        else:
            with open(entry.path, "rb") as file:
                found[entry.path] = (mode, file.read())
    return found


def snapshot_clone(clone):
    """The same for a clone's folder, with its commit, its index and its base."""
    top = f"{clone}/tree"
    found = {"." + path[len(top):]: state for path, state in snapshot(top).items()}
    git = subprocess.run("git rev-parse HEAD 'HEAD^{tree}'; git ls-files -s", shell=True, cwd=top,
                         capture_output=True, check=True)
    return {**found, "git": (0, git.stdout), "state": (0, (clone / "book/state").read_bytes())}


def differences(tree, expected):
    return [(path, tree.get(path), expected.get(path)) for path in sorted({*tree, *expected})
            if tree.get(path) != expected.get(path)]


def check_same(tree, expected, why):
    check(tree == expected, f"{why}: (path, found, expected): {differences(tree, expected)[:4]}")


def random_edit(tree, author):
    """A shell command, which may fail. Whatever it writes is unique, and names `author`."""
    def paths(is_kind):
        return sorted(path for path, (mode, _) in tree.items()
                      if is_kind(mode) and path.startswith("./") and path != "./.gitignore")

    def pick(choices):
        return shlex.quote(rng.choice(choices)) if choices else new

    folders = [path for path in paths(stat.S_ISDIR) if path.count("/") < 3]
    new = shlex.quote(f"{rng.choice(['.', *folders])}/{rng.choice(NAMES)}")
    file, folder, some = pick(paths(stat.S_ISREG)), pick(folders), pick(paths(bool))
    text = f"{author}-{rng.getrandbits(48):x}"
    lines = f"seq -f {text}-%g 9"
    return rng.choice([
        f"rm -f {new}; {lines} >{new}",
        f"rm -f {new}; {lines} >{new}",
        f"mkdir {new} && {lines} >{new}/inner",
        f"mkdir {new}",
        f"test -f {file} && echo {text} >>{file}",
        f"sed -i '1s/.*/{text}/' {file}",
        f"test -f {file} && printf '\\0{text}' >{file}",
        f"test -f {file} && true >{file}",
        f"test -f {file} && chmod {rng.choice(['600', '640', '444', '755'])} {file}",
        f"test -d {folder} && chmod {rng.choice(['700', '750', '755'])} {folder}",
        f"ln -sT {text} {new}",
        f"mv -T {some} {new}",
        f"rm -rf {some}",
        f"rm -rf {some}; {lines} >{some}",
        f"rm -rf {some}; ln -sT {rng.choice([text, 'lib', 'missing/a'])} {some}",
        f"rm -rf {some}; mkdir {some}; {lines} >{some}/inner",
    ])


def random_edits(tree, author, count):
    return "\n".join(random_edit(tree, author) for _ in range(count)) + "\ntrue"


def new_project(is_repository):
    """Fills the current directory with committed, uncommitted and ignored files."""
    shell(f"printf %s {shlex.quote(IGNORED)} >.gitignore")
    for _ in range(3):
        shell(random_edits(snapshot(), "user", 8))
    if is_repository:
        shell(f"git init -q --template= -b main && git add -A && {GIT} commit -qm first")
    shell(random_edits(snapshot(), "user", 4))
