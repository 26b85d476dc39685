"""Runs clang-tidy on the project's C++, and remembers what passed.

Nearly all of clang-tidy's time goes into Qt's headers, so the files of a folder are checked as one unit.
Usage: tidy.py BUILD_FOLDER CACHE_FOLDER [FOLDER_OR_FILE...]
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"


@functools.cache
def includes_of(file):
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def fingerprint(files, flags):
    reached, queue = {ROOT / ".clang-tidy", Path(__file__).resolve()}, list(files)
    while queue:
        file = queue.pop()
        if file not in reached:
            reached.add(file)
            queue += includes_of(file)
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for file in sorted(reached):
        digest.update(str(file.relative_to(ROOT)).encode() + file.read_bytes())
    return digest.hexdigest()


def flags_of(command):
    """Keeps what decides how the code parses, less the precompiled header and the generated folders."""
    words = shlex.split(command)
    flags = [word for word in words if re.match(r"-(D|I|std=)", word) and "_autogen" not in word]
    flags += ["-isystem" + after for word, after in zip(words, words[1:]) if word == "-isystem"]
    return (*flags, "-fPIC")


def find_units(build, chosen):
    units = defaultdict(list)
    entries = json.loads((build / "compile_commands.json").read_text())
    for file, entry in {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}.items():
        if not file.is_relative_to(ROOT / "build") and any(file.is_relative_to(path) for path in chosen):
            units[file.parent, flags_of(entry["command"])].append(file)
    return [(sorted(files), flags) for (_, flags), files in units.items()]


def tidy(files, flags):
    """Gives the findings; none when the files pass."""
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, "unit.cpp")
        unit.write_text("".join(f'#define main main{n}\n#include "{file}"\n#undef main\n' for n, file in enumerate(files)))
        for file in files:
            Path(folder, file.stem + ".moc").touch()
        options = ["--quiet", f"--config-file={ROOT}/.clang-tidy", f"--header-filter=^{re.escape(str(ROOT))}/"]
        run = subprocess.run([TIDY, *options, unit, "--", *flags, "-w", "-I" + folder], capture_output=True, text=True)
    if "clang-diagnostic-error" in run.stdout and len(files) > 1:  # file-local names clash
        half = len(files) // 2
        return tidy(files[:half], flags) + tidy(files[half:], flags)
    return "" if run.returncode == 0 else run.stdout or run.stderr or f"{TIDY} failed on {files[0].parent}\n"


def check(cache, unit):
    passed = cache / fingerprint(*unit)
    findings = "" if passed.exists() else tidy(*unit)
    print(findings, end="", flush=True)
    if not findings:
        passed.touch()
    return not findings


def main(build, cache, *chosen):
    Path(cache).mkdir(parents=True, exist_ok=True)
    units = find_units(Path(build), [Path(path).resolve() for path in chosen] or [ROOT])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(functools.partial(check, Path(cache)), units))
    print(f"{sum(results)} of {len(results)} folders are clean")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
