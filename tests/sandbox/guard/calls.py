"""Makes seeded random file system calls in the current folder, and prints what each did."""

import ctypes
import errno
import os
import random
import stat
import sys

libc = ctypes.CDLL(None, use_errno=True)
chance = random.Random(int(sys.argv[1]))
top = os.getcwd()
folder = os.open(".", os.O_RDONLY)


def name():
    path = "/".join(chance.choice("abc") for _ in range(chance.choice([1, 1, 1, 2, 2, 3])))
    return chance.choice(["", "", "", "./", top + "/", f"/proc/self/fd/{folder}/"]) + path + chance.choice([""] * 12 + ["/", "/."])


def write():
    flags = chance.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR])
    for flag in (os.O_CREAT, os.O_CREAT, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW):
        flags |= flag if chance.random() < 0.4 else 0
    file = os.open(name(), flags, chance.choice([0o666, 0o700]), dir_fd=folder)
    try:
        os.write(file, b"data")
        os.fchmod(file, 0o640) if chance.random() < 0.2 else os.utime(file, (5, 5))
    finally:
        os.close(file)


def rename_with_flags():
    if libc.syscall(RENAMEAT2, folder, name().encode(), -100, name().encode(), chance.choice([1, 2])) != 0:
        raise OSError(ctypes.get_errno(), "")


RENAMEAT2 = {"x86_64": 316}.get(os.uname().machine, 276)
calls = [
    write,
    write,
    rename_with_flags,
    lambda: os.mkdir(name(), 0o777),
    lambda: os.mkdir(name(), 0o750, dir_fd=folder),
    lambda: os.rmdir(name()),
    lambda: os.unlink(name()),
    lambda: os.rename(name(), name()),
    lambda: os.symlink(chance.choice(["a", "b/c", "c/", top + "/b"]), name()),
    lambda: os.link(name(), name(), src_dir_fd=folder, follow_symlinks=chance.random() < 0.5),
    lambda: os.chmod(name(), chance.choice([0o700, 0o755])),
    lambda: os.truncate(name(), 2),
    lambda: os.utime(name(), (1, 2), follow_symlinks=chance.random() < 0.5),
    lambda: os.umask(chance.choice([0o022, 0o077])),
]


def tree():
    for parent, folders, files in sorted(os.walk(".")):
        for entry in sorted(folders + files):
            facts = os.lstat(f"{parent}/{entry}")
            sizes = (facts.st_size, facts.st_nlink) if stat.S_ISREG(facts.st_mode) else ""
            yield f"{parent}/{entry} {facts.st_mode:o} {sizes} {facts.st_mtime if facts.st_mtime < 9 else ''}"


os.umask(0o022)
for step in range(int(sys.argv[2])):
    call = chance.randrange(len(calls))
    try:
        calls[call]()
        print(step, call, "done", *tree())
    except OSError as error:
        # A call with two faults may name either, but programs act on these.
        known = error.errno in (errno.EEXIST, errno.ENOENT) and call in (0, 1, 3, 4, 5, 6)
        print(step, call, errno.errorcode[error.errno] if known else "failed")
