"""Writes share/doc/paddock/licences: the packages that the archive carries, their notices, and where their source is.

Usage: licences.py PREFIX CACHE, with the paths that carry.py took on standard input.
"""

import functools
import getpass
import itertools
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

INTRODUCTION = """\
Paddock's own licence, and those of what is compiled into its programs, are in ../copyright.

lib/paddock/carried and lib/paddock/bin/QtWebEngineProcess are files of the packages below, from
{system}. They are unchanged but for the search path for libraries, and you may replace any of
them with your own build. They need glibc {glibc} or later.

Each package's notices are in PACKAGE.copyright, and the texts that those cite from /usr/share/common-licenses
are in common-licenses. On that system, `apt-get source SOURCE=VERSION` fetches a package's complete source;
the distribution's snapshot archive keeps versions that have since been replaced. "Contains" lists the sources
that are linked into a package statically, which are fetched in the same way; their notices are in contained.
"""


def query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True, check=False).stdout


def owners(files: set[str]) -> set[str]:
    # dpkg knows some files of /usr/lib under /lib.
    names = {name: file for file in files for name in (file, file.removeprefix("/usr"))}
    found = re.findall(r"^([^\s:,]+)\S*: (/.*)$", query("--search", *names), re.MULTILINE)
    if unowned := files - {names.get(name) for _, name in found}:
        sys.exit(f"No package owns these files, so their licence is unknown: {sorted(unowned)}")
    return {package for package, _ in found}


def field(package: str, template: str) -> str:
    return query("--show", "--showformat", template + "\n", package).splitlines()[0]


def contained_in(package: str) -> dict[str, str]:
    listed = field(package, "${Built-Using},${Static-Built-Using},${X-Cargo-Built-Using}")
    return dict(sorted(re.findall(r"([^\s,]+) \(= (\S+)\)", listed)))


def describe(package: str) -> str:
    text = f"{package} {field(package, '${Version}')}\n"
    text += f"  Source: {field(package, '${source:Package}=${source:Version}')}\n"
    if contained := contained_in(package):
        text += f"  Contains: {' '.join(f'{name}={version}' for name, version in contained.items())}\n"
    return text


@functools.cache
def packages_by_source() -> dict[str, list[str]]:
    """What apt offers of each source, smallest first."""
    offered: list[tuple[int, str, str]] = []
    for record in subprocess.check_output(["apt-cache", "dumpavail"], text=True).strip().split("\n\n"):
        fields = dict(re.findall(r"^(Package|Source|Size): (\S+)", record, re.MULTILINE))
        if "Size" in fields:
            offered.append((int(fields["Size"]), fields.get("Source", fields["Package"]), fields["Package"]))
    packages: dict[str, list[str]] = {}
    for _, source, package in sorted(offered):
        packages.setdefault(source, []).append(package)
    return packages


def fetch_notices(targets: dict[str, Path]) -> None:
    """A source that was linked in statically is not installed, so its notice comes from one of its packages."""
    # A package may only link to another's notice, so the next larger one gets its turn.
    for turn in itertools.count():
        missing = [source for source, target in targets.items() if not target.exists()]
        if not missing:
            return
        if lost := [source for source in missing if turn >= len(packages_by_source().get(source, []))]:
            sys.exit(f"apt offers no package with the notice of {lost}. Run sudo apt-get update, then try again.")
        chosen = {packages_by_source()[source][turn]: targets[source] for source in missing}
        with tempfile.TemporaryDirectory() as work:
            download = ["apt-get", "-qq", "-o", f"APT::Sandbox::User={getpass.getuser()}", "download", *chosen]
            subprocess.run(download, cwd=work, check=True)
            for package, target in chosen.items():
                files = Path(work, package)
                subprocess.run(["dpkg-deb", "--extract", next(Path(work).glob(f"{package}_*.deb")), files], check=True)
                if (notice := files / "usr/share/doc" / package / "copyright").is_file():
                    shutil.copy(notice, target)


def main(prefix: Path, cache: Path) -> None:
    folder = prefix / "share/doc/paddock/licences"
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    (folder / "contained").mkdir()
    cache.mkdir(parents=True, exist_ok=True)
    packages = sorted(owners(set(sys.stdin.read().splitlines())))
    for package in packages:
        shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.copyright")
    notices = {
        source: cache / f"{source}_{version}"
        for package in packages
        for source, version in contained_in(package).items()
    }
    fetch_notices(notices)
    for source, notice in notices.items():
        shutil.copy(notice, folder / "contained" / f"{source}.copyright")
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    introduction = INTRODUCTION.format(system=system, glibc=platform.libc_ver()[1])
    (folder / "README").write_text("\n".join([introduction, *map(describe, packages)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
