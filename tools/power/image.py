"""Makes what the machine boots from: Debian's kernel, an initramfs, and disks."""

import re
import shutil
import subprocess
from pathlib import Path

INIT = Path(__file__).with_name("init")
MODULES = ["virtio_pci", "virtio_blk", "virtio_console", "virtio_net"]
PROGRAMS = Path("/opt/paddock/bin")
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
NO_SYNCS = LIBRARIES / "libeatmydata.so"


def output(*words: object, folder: Path | None = None, given: bytes = b"") -> bytes:
    return subprocess.run([str(word) for word in words], cwd=folder, input=given, check=True, stdout=subprocess.PIPE).stdout


def fetch_kernel(cache: Path) -> Path:
    """Unpacks the package, since to install it would change how the host boots."""
    package = re.findall(r"Depends: (linux-image-\S+)", output("apt-cache", "depends", "linux-image-cloud-amd64").decode())[0]
    release = package.removeprefix("linux-image-")
    unpacked = cache / release
    if not unpacked.exists():
        draft = cache / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        output("apt-get", "download", "-qq", package, folder=draft)
        output("dpkg-deb", "--extract", next(draft.glob("*.deb")), draft)
        if not (draft / "lib").exists():
            (draft / "lib").symlink_to("usr/lib")
        output("/sbin/depmod", "--basedir", draft, release)
        draft.rename(unpacked)
    return unpacked / "boot" / f"vmlinuz-{release}"


def put(source: Path | str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def make_initramfs(kernel: Path, target: Path) -> None:
    tree = target.with_suffix(".tree")
    put(INIT, tree / "init")
    put("/bin/busybox", tree / "bin/busybox")
    for name in ("dev", "root"):
        (tree / name).mkdir()
    needed = output("/sbin/modprobe", "--dirname", kernel.parent.parent, "--set-version", kernel.name.removeprefix("vmlinuz-"),
                    "--show-depends", "--all", *MODULES).decode()
    for index, module in enumerate(dict.fromkeys(re.findall(r"^insmod (\S+)", needed, re.MULTILINE))):
        put(module, tree / "modules" / f"{index:02}-{Path(module).name}")
    target.write_bytes(output("busybox", "cpio", "-o", "-H", "newc", folder=tree, given=output("find", ".", folder=tree)))


def make_disk(target: Path, *options: object) -> None:
    # With its tables written now, the kernel writes nothing of its own accord.
    output("/sbin/mke2fs", "-q", "-F", "-t", "ext4", "-b", 4096, "-E", "lazy_itable_init=0,lazy_journal_init=0", *options, target, "256M")


def make_system_disk(programs: Path, target: Path) -> None:
    tree = target.with_suffix(".tree")
    for name in ("bin", "lib", "lib64"):
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
    for name in ("dev", "etc", "proc", "tmp", "var/tmp"):
        (tree / name).mkdir(parents=True)
    (tree / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    put(INIT, tree / "init")
    put(programs / "paddock-guest", tree / PROGRAMS.relative_to("/") / "paddock-guest")

    linked = {programs / name: f"{PROGRAMS}/{name}" for name in ("paddock", "paddock-script")}
    # Paddock loads libgit2 only when it needs it, so ldd does not name it.
    others = ["/usr/bin/bwrap", "/usr/bin/bash", NO_SYNCS, *LIBRARIES.glob("libgit2.so.*")]
    linked |= {Path(path): str(path) for path in others}
    for source, path in linked.items():
        put(source, tree / path[1:])
        for library in re.findall(r"(/\S+) \(0x", output("ldd", source).decode()):
            put(library, tree / library[1:])
    put("/bin/busybox", tree / "bin/busybox")
    for applet in output("busybox", "--list").decode().split():
        if not (tree / "bin" / applet).exists():
            (tree / "bin" / applet).symlink_to("busybox")
    make_disk(target, "-d", tree)
