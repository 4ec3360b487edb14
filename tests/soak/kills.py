"""kills.py - send SIGKILL to clients, dashboards, keepers and gateways at random moments."""
import collections
import contextlib
import json
import os
import re
import signal
import socketserver
import threading
import time

from soak import (SESSIONS, TIMEOUT_S, Dashboard, Fault, agenttop, attempt, check,
                  check_no_process_but, eventually, expect_fault, inspect, listed, main, proc,
                  processes, rng, scaled, spawn, test)

COUNT = scaled(1000)
LINES = 400000
COUNTED = b"".join(b"%d\n" % number for number in range(1, LINES + 1))
ON_A_PTY = COUNTED.replace(b"\n", b"\r\n")
NAME = "victim"


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            while data := self.request.recv(65536):
                self.request.sendall(data)


def pause(longest_s=0.06):
    """Chooses the moment. Half of them fall in the first quarter, where most happens."""
    time.sleep(rng.random() ** 2 * longest_s)


def kill_soon(process, longest_s=0.06):
    pause(longest_s)
    process.kill()
    return process.wait() == -signal.SIGKILL


def kill_child_soon(parent, title, is_over=lambda: False):
    """Uses a pidfd, since the pid could be reused. Returns whether it was still alive."""
    deadline = time.monotonic() + TIMEOUT_S
    while not is_over():
        check(time.monotonic() < deadline, f"process {parent} starts no {title}")
        for child in proc(parent, f"task/{parent}/children").split():
            if not proc(child, "cmdline").startswith(title):
                continue
            with contextlib.suppress(ProcessLookupError), contextlib.ExitStack() as held:
                pidfd = os.pidfd_open(int(child))
                held.callback(os.close, pidfd)
                pause()
                lived = bool(proc(child, "cmdline"))
                signal.pidfd_send_signal(pidfd, signal.SIGKILL)
                return lived
            return False
        time.sleep(0.0002)
    return False


def counter(tty):
    """Options for `run`. Some rings wrap, and some commands are ending when the kill comes."""
    script = rng.choice((f"seq {LINES}; exec sleep infinity",) * 3 + ("seq 20000",))
    return ("-n", NAME, "--tty" if tty else "--no-tty", "--log-size", rng.choice(("8K", "16M")),
            "--", "sh", "-c", script)


def reading(*words):
    with open("seen", "wb") as seen:
        return spawn(*words, stdout=seen)


def held_bytes(tty):
    log = json.loads(agenttop("logs", NAME, "--since", 0, "--format", "json"))
    wanted = (ON_A_PTY if tty else COUNTED)[log["start"]:log["end"]]
    check(log["text"].encode() == wanted, f"bytes have changed in {log['start']}..{log['end']}")
    return log["end"]


def check_log(tty):
    """A reader may skip lines, and a terminal is sent more than text: its last line counts."""
    with open("seen", "rb") as seen:
        lines = re.findall(rb"\n(\d+)\r?(?=\n)", seen.read()[-4096:])
    end = held_bytes(tty) if lines or (SESSIONS / NAME).exists() else 0
    if lines:
        reached = (ON_A_PTY if tty else COUNTED).find(b"\n" + lines[-1]) + 1 + len(lines[-1])
        check(reached <= end, f"bytes are missing: {reached} were seen, and {end} are logged")


def check_lines():
    """The text log of a pty has every line that the raw one has, once."""
    raw = json.loads(agenttop("logs", NAME, "--since", 0, "--format", "json"))
    if raw["start"] == 0:
        lines, wanted = agenttop("logs", NAME, "-l", 0).split(), raw["text"].encode().split()
        same = len(os.path.commonprefix([lines, wanted]))
        check(lines == wanted, f"lines are missing or twice: {len(lines)} of {len(wanted)}, "
              f"with {lines[same:same + 3]} for {wanted[same:same + 3]}")


def check_accounts():
    rows = listed()
    for name, row in rows.items():
        check(len(row["id"]) == 12, f"the record of {name} is unreadable: {row['reason']}")
    folders = {name for name in os.listdir(SESSIONS) if not name.startswith(".")}
    check(folders == rows.keys(), f"not listed: {folders ^ rows.keys()}")
    keepers = {pid for pid, line in processes().items() if line == "agenttop-keeper"}
    recorded = {row["keeper_pid"] for row in rows.values()
                if row["status"] in ("starting", "running")}
    check(keepers == recorded, f"unaccounted for: keepers {keepers}, and recorded {recorded}")


class Bystander:
    """A session that is sent a number after each kill, and must have them all."""

    def __init__(self):
        agenttop("run", "-d", "-n", "bystander", "--", "sh", "-c", "while read -r line; do :; done")
        self.keeper, self.told = inspect("bystander")["keeper_pid"], []

    def check(self):
        check(inspect("bystander")["keeper_pid"] == self.keeper, "the bystander was harmed")
        self.told.append(b"%d" % len(self.told))
        agenttop("send", "bystander", "--enter", self.told[-1].decode())
        eventually(lambda: check(agenttop("logs", "bystander", "--since", 0).split() == self.told,
                                 "the bystander's log was harmed"))


def keeper_of_run(tty):
    client = reading("run", *counter(tty))
    hit = kill_child_soon(client.pid, "agenttop", lambda: client.poll() is not None)
    client.wait(TIMEOUT_S)
    return hit


def keeper_with_follower(tty):
    agenttop("run", "-d", *counter(tty))
    keeper = inspect(NAME)["keeper_pid"]
    reader = reading(*rng.choice((("logs", NAME, "-f", "--since", 0), ("attach", NAME))))
    other = spawn(*rng.choice((("stop", NAME), ("wait", NAME), ("exec", NAME, "--", "ls"))))
    pause()
    hit = proc(keeper, "cmdline").startswith("agenttop-keeper")
    with contextlib.suppress(ProcessLookupError):
        if hit:
            os.kill(keeper, signal.SIGKILL)
    reader.wait(TIMEOUT_S)
    other.wait(TIMEOUT_S)
    return hit


def client_of_run(tty):
    return kill_soon(reading("run", *rng.choice(((), ("-d",))), *counter(tty)), 0.03)


def client_of_running(tty):
    agenttop("run", "-d", *counter(tty))
    words = rng.choice((("attach", NAME), ("logs", NAME, "-f", "--since", 0), ("stop", NAME),
                        ("exec", NAME, "--", "sleep", "infinity"), ("rm", "-f", NAME)))
    return kill_soon(reading(*words), 0.02)


def client_of_ended(tty):
    agenttop("run", "-n", NAME, "--tty" if tty else "--no-tty", "--", "true")
    return kill_soon(spawn(*rng.choice((("start", "-d", NAME), ("rm", NAME)))), 0.008)


def dashboard(tty):
    agenttop("run", "-d", *counter(tty))
    board = Dashboard()
    if rng.random() < 0.8:
        board.wait_for(NAME)
        keys = rng.choices(("j", "k", "\t"), k=rng.randrange(5))
        os.write(board.terminal, ("".join(keys) + rng.choice(("", "l", "\r"))).encode())
    hit = kill_soon(board.process)
    board.close()
    return hit


def gateway(tty):
    dial = "exec 3<>/dev/tcp/echo.test/7"
    agenttop("run", "-d", "-n", NAME, "--tty" if tty else "--no-tty", "--tcp-map",
             f"echo.test:7=127.0.0.1:{echo.server_address[1]}", "--", "bash", "-c",
             f"({dial}; seq {LINES} >&3 & cat <&3) 2>/dev/null; exec sleep infinity")
    hit = kill_child_soon(inspect(NAME)["keeper_pid"], "agenttop-gateway")
    again = ("exec", NAME, "--", "bash", "-c", f"{dial}; echo back >&3; head -n 1 <&3")
    eventually(lambda: check(attempt(*again).stdout == b"back\n", "the network did not return"))
    return hit


KINDS = {keeper_of_run: 25, keeper_with_follower: 15, client_of_run: 12, client_of_running: 12,
         client_of_ended: 6, dashboard: 15, gateway: 15}


def play(kind, tty, bystander, known):
    open("seen", "wb").close()
    hit = kind(tty)
    eventually(check_accounts)
    check_log(tty)
    if tty and listed().get(NAME, {}).get("status") == "lost":
        check_lines()
    bystander.check()
    if (SESSIONS / NAME).exists():
        attempt("rm", "--force", NAME)
    eventually(lambda: check(listed().keys() == {"bystander"}, "the session cannot be removed"))
    eventually(lambda: check_no_process_but(known))
    return hit


@test(f"{COUNT} kills leave every record, session and byte in order")
def kills():
    bystander, hits = Bystander(), collections.Counter()
    known = processes()
    # A process that had already exited does not count.
    for number in range(COUNT * 3):
        kind, tty = rng.choices(list(KINDS), list(KINDS.values()))[0], rng.random() < 0.5
        try:
            hits[kind.__name__] += play(kind, tty, bystander, known)
        except Fault as fault:
            raise Fault(f"round {number}, {kind.__name__}, tty {tty}: {fault}") from fault
        if sum(hits.values()) == COUNT:
            return ", ".join(f"{name} {count}" for name, count in sorted(hits.items()))
    raise Fault(f"too few kills met their victim: {hits}")


@test("the checks notice a lost byte, a changed one, a bad record, a stray keeper and a death")
def injected_faults():
    bystander = Bystander()
    reading("run", "-n", NAME, "--", "seq", 100).wait()
    check_log(False)
    with open("seen", "ab") as seen:
        seen.write(b"101\n")
    with expect_fault("bytes are missing"):
        check_log(False)
    with open(SESSIONS / NAME / "stdout.ring", "r+b") as ring:
        ring.seek(100)
        ring.write(b"x")
    with expect_fault("bytes have changed"):
        check_log(False)
    eventually(check_accounts)
    os.truncate(SESSIONS / NAME / "record.json", 20)
    with expect_fault("unreadable"):
        check_accounts()
    agenttop("rm", NAME)
    agenttop("run", "--tty", "-n", NAME, "--", "seq", 100)
    check_lines()
    os.truncate(SESSIONS / NAME / "text.ring", 100)
    with expect_fault("lines are missing"):
        check_lines()
    eventually(check_accounts)
    (SESSIONS / "bystander").rename(SESSIONS / ".aside")
    with expect_fault("unaccounted for"):
        check_accounts()
    (SESSIONS / ".aside").rename(SESSIONS / "bystander")
    agenttop("stop", "bystander")
    with expect_fault("harmed"):
        bystander.check()


socketserver.ThreadingTCPServer.daemon_threads = True
echo = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo)
threading.Thread(target=echo.serve_forever, daemon=True).start()
main()
