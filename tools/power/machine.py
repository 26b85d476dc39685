"""A QEMU machine with two ext4 disks, which takes shell commands and whose power can be cut."""

import os
import select
import socket
import subprocess
import threading
import time
from pathlib import Path

import image
from shell import PATIENCE_SECONDS, Reply, Shell

DISKS = {"first": "/dev/vdb", "second": "/dev/vdc"}
PARCEL, PARCEL_BYTES = "/dev/vdd", 64 << 20
MARKS_PORT, PRINTED_PORT = "/dev/vport4p2", "/dev/vport4p3"
MODEL_HOST = "10.0.2.100"
# Emulated code is translated anew at each new address, so addresses stay the same.
KERNEL_OPTIONS = "console=ttyS0 quiet panic=-1 mitigations=off nokaslr norandmaps cryptomgr.notests no_timer_check"


class Machine(Shell):
    def __init__(self, scratch: Path, programs: Path, kernel: Path, model_port: int) -> None:
        super().__init__(scratch, image.PROGRAMS, f"http://{MODEL_HOST}/v1")
        self.folder = scratch / "machine"
        self.kernel = kernel
        self.model_port = model_port
        self.writes = 0
        self.wrote = threading.Condition()
        self.boot_ids: set[bytes] = set()

        self.folder.mkdir()
        image.make_initramfs(kernel, self.folder / "initramfs")
        image.make_system_disk(programs, self.folder / "system")
        for disk in DISKS:
            image.make_disk(self.folder / disk)
        with open(self.folder / "parcel", "wb") as parcel:
            parcel.truncate(PARCEL_BYTES)
        self.start_qemu("-monitor", "unix:monitor,server=on,wait=off")
        try:
            self.read_line()
            self.save_memory()
        finally:
            self.cut()

    def start_qemu(self, *more: str) -> None:
        words = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot", "-m", "512",
                 "-accel", os.environ.get("PADDOCK_VM_ACCEL", "tcg"), "-kernel", str(self.kernel), "-initrd", "initramfs",
                 "-append", KERNEL_OPTIONS, "-serial", "file:console", "-trace", "virtio_blk_handle_write", *more]
        # The host need not sync: what has reached QEMU counts as on the disk, and the guest's cache dies with it.
        for disk in ("system", *DISKS, "parcel"):
            words += ["-drive", f"if=none,id={disk},format=raw,cache=unsafe,file={disk}", "-device", f"virtio-blk-pci,drive={disk}"]
        words += ["-device", "virtio-serial-pci,max_ports=4"]
        for name, backend in {"shell": "stdio,signal=off", "marks": "file,path=marks,append=on", "printed": "file,path=printed"}.items():
            words += ["-chardev", f"{backend},id={name}", "-device", f"virtserialport,chardev={name}"]
        words += ["-netdev", f"user,id=net,restrict=on,guestfwd=tcp:{MODEL_HOST}:80-cmd:busybox nc 127.0.0.1 {self.model_port}",
                  "-device", "virtio-net-pci,netdev=net,romfile=", "-device", "vmgenid"]
        self.qemu = subprocess.Popen(words, cwd=self.folder, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                     stderr=subprocess.PIPE)
        threading.Thread(target=self.count_writes, args=[self.qemu], daemon=True).start()

    def save_memory(self) -> None:
        """Saves the booted kernel, which has not yet seen the disks, so that it can start in place of a slow boot."""
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.folder / "monitor"))
            monitor.sendall(b'migrate_set_parameter max-bandwidth 10G\nmigrate "exec:cat >memory"\nquit\n')
            self.qemu.wait(PATIENCE_SECONDS)

    def power_on(self) -> None:
        self.start_qemu("-incoming", "exec:cat memory")
        self.run("true")
        variables = " ".join(f"{name}={value}" for name, value in self.variables.items())
        mounts = "; ".join(f"mkdir {disk}; mount -t ext4 {device} {disk}" for disk, device in DISKS.items())
        self.qemu.stdin.write(f"export {variables}; mkdir -p $HOME {self.scratch}/marks; cd {self.scratch}\n".encode())
        # What a command writes to the pipe leaves the machine at once, so no cut can hide that it ran.
        boot_id = self.run(f"set -e; date -s @{int(time.time()) + 1} >/dev/null; {mounts}; mkfifo marks/pipe; "
                           f"cat <>marks/pipe >{MARKS_PORT} & cat /proc/sys/kernel/random/boot_id").out
        if boot_id in self.boot_ids:
            raise RuntimeError("The machine repeats its random numbers, as no real one would.")
        self.boot_ids.add(boot_id)

    def cut(self) -> None:
        self.qemu.kill()
        self.qemu.wait()

    def copy_in(self) -> None:
        """Puts the host's folders on the disks, for good."""
        with open(self.folder / "parcel", "r+b") as parcel:
            subprocess.run(["tar", "c", *DISKS], cwd=self.scratch, stdout=parcel, check=True)
        self.run(f"rm -rf first/* second/* && tar xf {PARCEL} && sync")
        (self.folder / "marks").write_bytes(b"")

    def copy_out(self) -> None:
        self.run(f"tar c {' '.join(DISKS)} | dd of={PARCEL} bs=1M conv=fsync")
        subprocess.run(["rm", "-rf", *DISKS], cwd=self.scratch, check=True)
        subprocess.run(["tar", "xf", self.folder / "parcel", "--warning=no-timestamp"], cwd=self.scratch, check=True)

    def marks(self) -> list[str]:
        return (self.folder / "marks").read_text().split()

    def printed(self) -> bytes:
        return (self.folder / "printed").read_bytes()

    def count_writes(self, qemu: subprocess.Popen[bytes]) -> None:
        for line in open(qemu.stderr.fileno(), "rb", closefd=False):
            if b"virtio_blk_handle_write" not in line:
                print(line.decode(), end="")
                continue
            with self.wrote:
                self.writes += 1
                self.wrote.notify()

    def await_write(self, nth: float) -> None:
        """Returns at that request to write, or when the command has ended."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self.wrote:
            while self.writes < nth and not self.has_answered():
                if time.monotonic() > deadline:
                    raise RuntimeError("The command in the machine does not end.")
                self.wrote.wait(0.02)

    def has_answered(self, seconds: float = 0) -> bool:
        return bool(select.select([self.qemu.stdout], [], [], seconds)[0])

    def read(self, size: int) -> bytes:
        got = b""
        while len(got) < size:
            if not self.has_answered(PATIENCE_SECONDS) or not (more := self.qemu.stdout.read(size - len(got))):
                raise RuntimeError("The machine does not answer. Its console:\n" + (self.folder / "console").read_text())
            got += more
        return got

    def read_line(self) -> bytes:
        line = b""
        while not line.endswith(b"\n"):
            line += self.read(1)
        return line

    def send(self, command: str) -> None:
        self.writes = 0
        self.qemu.stdin.write(f"({command}) </dev/null >/tmp/out 2>/tmp/err; "
                              "echo $? $(stat -c %s /tmp/out /tmp/err); cat /tmp/out /tmp/err\n".encode())

    def receive(self) -> Reply:
        status, out, err = map(int, self.read_line().split())
        return Reply(status, self.read(out), self.read(err))

    def execute(self, command: str) -> Reply:
        self.send(command)
        return self.receive()
