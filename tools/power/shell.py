"""Runs commands in the same folders, and with the same variables, on the host or in the machine."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 180

Line = dict[str, Any]


class Fault(Exception):
    """Paddock broke a promise."""


def json_lines(text: bytes, kind: str = "") -> list[Line]:
    whole = [json.loads(line) for line in text.split(b"\n")[:-1]]
    return [line for line in whole if kind in ("", line["type"])]


@dataclass
class Reply:
    status: int
    out: bytes
    err: bytes

    def lines(self, kind: str = "") -> list[Line]:
        return json_lines(self.out, kind)


class Shell:
    def __init__(self, scratch: Path, programs: Path, model_url: str) -> None:
        self.scratch = scratch
        self.model = f"--base-url {model_url} --model mock"
        self.variables = {"HOME": f"{scratch}/home", "PADDOCK_HOME": f"{scratch}/first/data", "LANG": "C.UTF-8",
                          "PATH": f"{programs}:/usr/bin:/bin"}

    def execute(self, command: str) -> Reply:
        done = subprocess.run(command, shell=True, cwd=self.scratch, env=self.variables, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=PATIENCE_SECONDS)
        return Reply(done.returncode, done.stdout, done.stderr)

    def run(self, command: str, statuses: tuple[int, ...] = (0,)) -> Reply:
        reply = self.execute(command)
        if reply.status not in statuses:
            raise Fault(f"`{command}` ended with {reply.status}: {(reply.err + reply.out[-400:]).decode(errors='replace').strip()}")
        return reply

    def paddock(self, arguments: str, statuses: tuple[int, ...] = (0,)) -> Reply:
        return self.run(f"paddock {arguments} --json", statuses)
