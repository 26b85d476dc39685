"""Cuts the power of a virtual machine in which Paddock works, and checks what is left.

Usage: cuts.py PROGRAMS CACHE CUTS SEED

It goes on until CUTS cuts have landed inside an operation. Before that, a few cuts with syncs turned off must find faults.
"""

import math
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import image
from machine import DISKS, PRINTED_PORT, Machine
from model import Model
from scenarios import Apply, Gc, Run, Scenario, Undo
from shell import Fault, Shell, json_lines

KINDS = (Run, Undo, Apply, Gc)
SHARE_AFTER_THE_END = 0.05
LONGEST_DELAY_SECONDS = 0.05


class Trial:
    def __init__(self, host: Shell, machine: Machine, model: Model, seed: int, syncs: bool) -> None:
        self.host, self.machine, self.model, self.seed = host, machine, model, seed
        self.preload = "" if syncs else f"LD_PRELOAD={image.NO_SYNCS}"
        self.writes_of: dict[str, int] = {}
        self.inside: Counter[str] = Counter()
        self.after: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()

    def interrupt(self, name: str, arguments: str, dice: random.Random) -> tuple[str, bool]:
        """Cuts soon after a random write to a disk, as only writes change what is found. An operation's first turn counts them."""
        is_inside = dice.random() > SHARE_AFTER_THE_END and name in self.writes_of
        share, delay = dice.random(), dice.choice((0, dice.uniform(0, LONGEST_DELAY_SECONDS)))
        nth = 1 + int(share * self.writes_of[name]) if is_inside else math.inf
        self.machine.send(f"{self.preload} paddock {arguments} --json >{PRINTED_PORT}")
        self.machine.await_write(nth)
        if finished := self.machine.has_answered(delay):
            self.writes_of[name] = self.machine.writes
            if (reply := self.machine.receive()).status != 0:
                raise RuntimeError(f"`paddock {arguments}` fails with the power on: {reply.err + self.machine.printed()!r}")
        self.machine.cut()
        return "after its end" if finished else f"at write {nth} of {self.writes_of[name]}", finished

    def prepare(self, kind: type[Scenario], variant: str, disk: str) -> Scenario:
        for name in DISKS:
            shutil.rmtree(self.host.scratch / name, ignore_errors=True)
            (self.host.scratch / name).mkdir()
        self.model.rejections.clear()
        return kind(self.host, self.machine, self.model, self.host.scratch / disk / "work", variant)

    def cut_once(self, number: int) -> None:
        dice = random.Random(f"{self.seed} {number}")
        kind = KINDS[number % len(KINDS)]
        name = kind.__name__.lower()
        variant = kind.variants[number // len(KINDS) % len(kind.variants)]
        # On the disk of the data folder, any sync of Paddock's also commits the workspace's names, which hides a missing one.
        disk = dice.choice(list(DISKS))
        began = time.monotonic()
        scenario = self.prepare(kind, variant, disk)
        arguments = scenario.prepare()
        self.machine.copy_in()
        moment, finished = self.interrupt(f"{name} {variant}", arguments, dice)
        printed = json_lines(self.machine.printed())
        (self.after if finished else self.inside)[name] += 1
        self.machine.power_on()
        try:
            scenario.check(printed, finished)
            verdict = "sound"
        except Fault as fault:
            self.faults[name] += 1
            verdict = f"FAULT: {fault}"
        print(f"{number + 1:3} {f'{name} {variant}'.strip()}, {disk} disk, {moment}, {time.monotonic() - began:.0f} s: {verdict}", flush=True)

    def summarise(self) -> None:
        for name in self.inside | self.after:
            print(f"{name}: {self.inside[name]} cuts inside, {self.after[name]} just after, {self.faults[name]} faults")


def soak(host: Shell, machine: Machine, model: Model, cuts: int, seed: int) -> None:
    print("With syncs turned off, there must be faults:", flush=True)
    control = Trial(host, machine, model, seed, syncs=False)
    for number in range(len(KINDS)):
        control.cut_once(number)
    if not control.faults:
        sys.exit("The cuts found no fault without syncs, so they prove nothing.")

    print("With syncs:", flush=True)
    trial = Trial(host, machine, model, seed, syncs=True)
    try:
        while trial.inside.total() < cuts:
            trial.cut_once(trial.inside.total() + trial.after.total())
    finally:
        trial.summarise()
    sys.exit(1 if trial.faults else 0)


def main(programs: Path, cache: Path, cuts: int, seed: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    kernel = image.fetch_kernel(cache)
    model = Model()
    # Paddock stores paths, so the machine mounts its disks at this same one.
    with tempfile.TemporaryDirectory(prefix="paddock-power-", dir="/var/tmp") as folder:
        scratch = Path(folder)
        for name in ("home", "marks"):
            (scratch / name).mkdir()
        host = Shell(scratch, programs, f"http://127.0.0.1:{model.server_port}/v1")
        host.variables["LD_PRELOAD"] = str(image.NO_SYNCS)  # the host's power stays on
        machine = Machine(scratch, programs, kernel, model.server_port)
        try:
            machine.power_on()
            soak(host, machine, model, cuts, seed)
        finally:
            machine.cut()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), int(sys.argv[3]), int(sys.argv[4]))
