"""Usage: terminal.py AMNO. Types at the prompt through a pseudo-terminal, beside paths.flg and edges.csv."""
import fcntl
import os
import pty
import re
import select
import signal
import struct
import sys
import termios
import time
from pathlib import Path

ROWS = 10
PAGER = "q: stop --"


class Terminal:
    def __init__(self):
        self.pid, self.line = pty.fork()
        if self.pid == 0:
            os.execve(sys.argv[1], [sys.argv[1], "prompt", "paths.flg", "-j", "1"],
                      {**os.environ, "TERM": "xterm", "LC_ALL": "C"})
        fcntl.ioctl(self.line, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, 100, 0, 0))
        self.type("")

    def type(self, keys, until="amno> "):
        """What the screen gains, until it ends with `until` and the editor or the pager awaits a key."""
        os.write(self.line, keys.encode())
        seen, deadline = b"", time.monotonic() + 60
        while not (seen.endswith(until.encode()) and (not until.endswith("> ") or self.awaits_key())):
            if time.monotonic() > deadline:
                os.kill(self.pid, signal.SIGKILL)
                raise AssertionError(f"after {keys!r}, no {until!r} in {seen[-2000:]!r}")
            if select.select([self.line], [], [], 0.01)[0]:
                seen += os.read(self.line, 65536)
        time.sleep(0.02)  # a signal is heard only once it reads
        return seen.decode().replace("\r\n", "\n")

    def awaits_key(self):
        return not termios.tcgetattr(self.line)[3] & termios.ICANON

    def leave(self, keys):
        os.write(self.line, keys.encode())
        assert os.waitpid(self.pid, 0)[1] == 0
        assert not self.awaits_key(), "the terminal is left raw"


def numbers(text):
    return [int(line) for line in re.split("[\r\n]", text) if line.isdigit()]


def expect(text, part):
    assert part in text, f"no {part!r} in {text!r}"


terminal = Terminal()
expect(terminal.type("Edge(1)=x\r"), "\nx=2\n")
expect(terminal.type("Ed\t(2)\r"), "\n3\n")
expect(terminal.type("Ma\t", "amno> Ma"), "Map  ")
terminal.type("\x03")
expect(terminal.type("\x1b[A\x1b[A\r"), "\nx=2\n")
expect(terminal.type('"я"\x01[\x05]\r'), '\n["я"]\n')

terminal.type("Square = {x :\r", " ...> ")
terminal.type("\tx*x};\r")
terminal.type("Twice = {x : 2*x}\r", " ...> ")
terminal.type("\r")
terminal.type("Square(\r", " ...> ")
assert numbers(terminal.type("Twice(6))\r")) == [144]
terminal.type("Square(\r", " ...> ")
terminal.type("\x03")

assert numbers(terminal.type("1..1000000000000\r", PAGER)) == list(range(1, ROWS))
assert numbers(terminal.type(" ", PAGER)) == list(range(ROWS, 2 * ROWS - 1))
assert numbers(terminal.type("\r", PAGER)) == [2 * ROWS - 1]
expect(terminal.type("q"), f"stopped after {2 * ROWS - 1} answers")
terminal.type("1..100\r", PAGER)
assert numbers(terminal.type("a")) == list(range(ROWS, 101))
terminal.type("1..100\r", PAGER)
expect(terminal.type("\x03"), "stopped after")
assert PAGER not in terminal.type(f"1..{ROWS - 1}\r")

terminal.type("Spin = {n : ? @(n+1)};\r")
terminal.type("7|(8|9)+Count[{: ? Spin(0)}]\r", "\n7\r\n")
stopped = terminal.type("\x03")
expect(stopped, "Spin(")
expect(stopped, "stopped after 1 answer\n")

expect(terminal.type("Path(3)\r"), "No answers")
expect(terminal.type("why\r"), "Edge(3) has no row")
Path("edges.csv").write_text("from,to\n1,5\n")
Path("paths.flg").write_text(Path("paths.flg").read_text() + "New = {: 40};\n")
assert numbers(terminal.type("Edge(1)\r")) == [2]
terminal.type("reload\r")
assert numbers(terminal.type("Edge(1)+New+Twice(1)\r")) == [47]
Path("paths.flg").rename("sound.flg")
Path("paths.flg").write_text("Edge = ;")
expect(terminal.type("reload\r"), "error")
assert numbers(terminal.type("New+0\r")) == [40]
terminal.leave("\x04")

Path("sound.flg").rename("paths.flg")
terminal = Terminal()
assert numbers(terminal.type("\x1b[A\r")) == [40]
terminal.leave("quit\r")
assert Path(".amno_history").stat().st_mode & 0o077 == 0
