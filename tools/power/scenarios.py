"""What the power is cut in, and what must hold afterwards.

Emulation is slow, so the host prepares each scenario. The machine runs the operation and, after the cut, Paddock's recovery.
The host then checks a copy of what is on the disks.
"""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from machine import Machine
from model import Model, Step
from shell import Fault, Line, Shell

Files = dict[str, bytes]


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Fault(otherwise)


def bash(command: str) -> tuple[str, dict[str, str]]:
    return "Bash", {"command": command}


def differences(found: Files, wanted: Files) -> str:
    names = sorted(name for name in found | wanted if found.get(name) != wanted.get(name))
    return ", ".join(f"{name} is {found.get(name)!r} for {wanted.get(name)!r}" for name in names[:3]) + f" ({len(names)} differ)"


class Scenario:
    variants = [""]

    def __init__(self, host: Shell, machine: Machine, model: Model, workspace: Path, variant: str) -> None:
        self.host, self.machine, self.model, self.workspace, self.variant = host, machine, model, workspace, variant
        self.thread = ""
        # Beyond 64 files, Paddock syncs a change in another way.
        self.original = {f"d{index % 4}/f{index}": f"{index}\n".encode() for index in range(70 if variant == "many" else 8)}
        self.write(self.original)

    def prepare(self) -> str:
        """Gives the arguments of the operation."""
        raise NotImplementedError

    def recover(self, printed: list[Line], finished: bool) -> None:
        """Ends with the machine's files on the host."""
        raise NotImplementedError

    def write(self, files: Files) -> None:
        for name, content in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_bytes(content)

    def files(self) -> Files:
        return {str(path.relative_to(self.workspace)): path.read_bytes() for path in self.workspace.rglob("*") if path.is_file()}

    def expect_files(self, wanted: Files, when: str) -> None:
        expect(self.files() == wanted, f"{when}, {differences(self.files(), wanted)}.")

    def run_agent(self, command: str, options: str = "") -> str:
        self.model.steps = [[bash(command)]]
        return self.host.paddock(f"run Go {self.host.model} --workspace {self.workspace} --mode auto {options}").lines("thread")[0]["id"]

    def events(self, kind: str) -> list[Line]:
        return self.host.paddock(f"show {self.thread}").lines(kind)

    def edits_by_hand(self) -> list[Line]:
        return [snapshot for snapshot in self.events("snapshot") if snapshot["cause"] == "user"]

    def check_database(self) -> None:
        try:
            with closing(sqlite3.connect(self.host.scratch / "first/data/paddock.db")) as database:
                verdict = database.execute("PRAGMA integrity_check").fetchall()
        except sqlite3.Error as error:
            raise Fault(f"The database cannot be read: {error}.") from error
        expect(verdict == [("ok",)], f"The database is damaged: {verdict}.")

    def check_thread_goes_on(self) -> None:
        self.model.steps = []
        self.host.paddock(f"run Next --thread {self.thread} {self.host.model}")
        expect(not self.model.rejections, " ".join(self.model.rejections))

    def check_snapshots(self) -> None:
        """Restores each into an empty folder, so that all of its objects are read."""
        self.workspace = Path(self.events("thread")[0]["workspace"])
        for index, snapshot in enumerate(self.host.paddock(f"snapshots {self.thread}").lines("snapshot")):
            shutil.rmtree(self.workspace)
            self.workspace.mkdir()
            self.host.paddock(f"restore {self.thread} {snapshot['id']}")
            if index == 0:
                self.expect_files(self.original, "In the first snapshot")

    def check(self, printed: list[Line], finished: bool) -> None:
        self.recover(printed, finished)
        self.check_database()
        self.check_thread_goes_on()
        self.check_snapshots()


class Run(Scenario):
    variants = ["in place", "copy"]

    def prepare(self) -> str:
        marks = self.host.scratch / "marks"
        a, b, c, d, e = (f"echo {letter} >> {marks}/pipe; echo {letter} >> log" for letter in "abcde")
        script = f"await Bash({{command: '{c}'}}); await Promise.all([Bash({{command: '{d}'}}), Bash({{command: '{e}'}})]);"
        steps: list[Step] = [[bash(a)], [("List", {}), bash(b), ("Write", {"path": "written", "content": "whole\n"})],
                             [("JavaScript", {"code": script})]]
        self.model.steps = steps
        self.start = f"run Go {self.machine.model} --workspace {self.workspace} --mode allow-all --mount {marks}:rw"
        self.start += " --copy" if self.variant == "copy" else ""
        return self.start

    def recover(self, printed: list[Line], finished: bool) -> None:
        """Goes on as a user would who never repeats an unknown outcome."""
        threads = self.machine.paddock("threads").lines("thread")
        last = self.machine.paddock(f"resume {threads[0]['id']}" if threads else self.start, (0, 3))
        self.thread = last.lines("thread")[0]["id"]
        for _ in range(5):
            if last.status == 3:
                last = self.machine.paddock(f"resume {self.thread} " + " ".join(f"--deny {each['id']}" for each in last.lines("interrupt")), (0, 3))
        expect(last.status == 0, "The run does not come to an end.")
        self.machine.copy_out()
        self.check_calls(printed)
        files = self.files()
        expect(self.original.items() <= files.items(), f"The user's files changed: {differences(files, self.original)}.")
        expect(not self.edits_by_hand(), "What a command wrote was lost, and that counts as the user's edit.")

    def check_calls(self, printed: list[Line]) -> None:
        ran = Counter(self.machine.marks())
        expect(max(ran.values(), default=0) <= 1, f"A command ran twice: {dict(ran)}.")
        calls = [(call["id"], call["input"]) for reply in self.events("assistant") for call in reply["tool_calls"]]
        calls += [(call["key"], call["input"]) for call in self.events("nested_call")]
        results = [(result["key" if "parent" in result else "call"], result) for result in self.events("tool_result")]
        expect(sorted(name for name, _ in calls) == sorted(name for name, _ in results), "Not every call has one result.")
        for name, result in results:
            if result["ok"] and (command := dict(calls)[name].get("command")):
                expect(ran[command.split()[1]], f"`{command}` has a result, and never ran.")
            if result["ok"] and result["name"] == "Write":
                written = Path(self.events("thread")[0]["workspace"], "written")
                expect(written.exists() and written.read_text() == "whole\n", "A file that Write reported as written is not whole.")
        stored = self.events("")
        for line in printed:
            expect(line["type"] not in ("prompt", "call_started", "tool_result", "snapshot") or line in stored,
                   f"A {line['type']} was printed, and is not in the journal.")


class Change(Scenario):
    """An undo or an apply, beside edits by the user. It must be whole or not begun, as the journal says."""

    variants = ["few", "many", "removals"]
    command = ""
    own = {"notes": b"The user's own.\n", "d3/f3": b"Edited by the user.\n"}

    def agents_work(self, adds: bool) -> tuple[str, Files]:
        """Gives a command, and the files that it leaves. A change that only removes files has nothing to stage."""
        if self.variant == "removals" and adds:
            return "echo new > d1/new; echo new > new", self.original | {"d1/new": b"new\n", "new": b"new\n"}
        if self.variant == "removals":
            return "rm -r d0", {name: content for name, content in self.original.items() if not name.startswith("d0")}
        return ('for f in d*/*; do [ "$f" = d3/f3 ] || echo more >> "$f"; done; mv d0 moved',
                {name.replace("d0", "moved"): content + b"more\n" for name, content in self.original.items()})

    def settle(self) -> None:
        """Uses the folder, without asking for a change."""
        raise NotImplementedError

    def recover(self, printed: list[Line], finished: bool) -> None:
        if finished:
            self.machine.copy_out()
            self.expect_files(self.after, f"The {self.command} had ended, but before Paddock starts again")
        self.settle()
        self.machine.copy_out()
        announced = any("id" in notice and self.announcement in notice["text"] for notice in self.events("notice"))
        expect(announced or not finished, f"The {self.command} had ended, and is not in the journal.")
        self.expect_files(self.after if announced else self.before, f"The journal has {'the' if announced else 'no'} {self.command}, but")
        self.host.paddock(f"snapshots {self.thread} --take recovered")
        last = self.events("snapshot")[-1]
        blamed = {file["path"] for snapshot in [last, *self.edits_by_hand()] for file in snapshot["files"]} - self.own.keys()
        expect(not blamed, f"Paddock's own changes count as the user's: {sorted(blamed)[:3]}.")
        self.host.paddock(f"{self.command} {self.thread}")
        self.expect_files(self.after, f"After a second {self.command}")


class Undo(Change):
    command = "undo"
    announcement = "undone"

    def prepare(self) -> str:
        command, changed = self.agents_work(adds=True)
        self.thread = self.run_agent(command)
        self.write(self.own)
        self.before, self.after = changed | self.own, self.original | self.own
        return f"undo {self.thread}"

    def settle(self) -> None:
        self.machine.paddock(f"snapshots {self.thread}")


class Apply(Change):
    command = "apply"
    announcement = "Applied"

    def prepare(self) -> str:
        command, changed = self.agents_work(adds=False)
        self.thread = self.run_agent(command, "--copy")
        self.write(self.own)
        self.before, self.after = self.original | self.own, changed | self.own
        return f"apply {self.thread}"

    def settle(self) -> None:
        self.machine.paddock(f"apply {self.thread} --dry-run")


class Gc(Scenario):
    def prepare(self) -> str:
        self.thread = self.run_agent('for f in d*/*; do echo more >> "$f"; done; mv d0 moved')
        self.before = self.files()
        self.host.paddock("delete " + self.run_agent("seq 50000 > garbage", "--copy"))
        self.host.paddock("delete " + self.run_agent("true", "--copy"))
        return "gc"

    def recover(self, printed: list[Line], finished: bool) -> None:
        self.machine.paddock("gc")
        self.machine.copy_out()
        self.expect_files(self.before, "After gc")
        kept = [path.stat().st_size for path in self.host.scratch.glob("first/data/workspaces/*/garbage")]
        expect(len(kept) == 1 and kept[0], "A copy with work that was never applied is gone.")
