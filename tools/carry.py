"""Makes an installed Paddock relocatable, by copying what it takes from this system into lib/paddock/carried.

Usage: carry.py PREFIX. Prints the path of each file that it took, for licences.py.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

SETTINGS = Path(__file__).resolve().parent.parent / "packaging/archive"

# Nothing that reaches OpenGL is among these. Paddock draws in software, and the host's GPU driver must stay
# out of the process: it may need a newer libstdc++, libxcb or libwayland than the ones that are carried.
PLUGINS = [
    "iconengines/libqsvgicon.so",
    "imageformats/libqgif.so",
    "imageformats/libqico.so",
    "imageformats/libqjpeg.so",
    "imageformats/libqsvg.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "platforminputcontexts/libibusplatforminputcontextplugin.so",
    "platforms/libqoffscreen.so",
    "platforms/libqwayland-generic.so",
    "platforms/libqxcb.so",
    "platformthemes/libqxdgdesktopportal.so",
    "wayland-shell-integration/libxdg-shell.so",
]
# Opened by name at run time, so ldd does not see them: by NSS, QtKeychain, Chromium and Qt's xcb plugin.
LOADED_LIBRARIES = [
    "libfreebl3.so",
    "libfreeblpriv3.so",
    "libnssckbi.so",
    "libsoftokn3.so",
    "libsecret-1.so.0",
    "libudev.so.1",
    "libXcursor.so.1",
]
FONTS = ["DejaVuSans.ttf", "DejaVuSans-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSansMono-Bold.ttf"]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def qt_folder(name: str) -> Path:
    return Path(output("qmake6", "-query", f"QT_INSTALL_{name}"))


def take(source: Path, target: Path) -> Path:
    if source.is_dir():
        for child in source.iterdir():
            take(child, target / child.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        print(source.resolve())
    return target


def needed_by(file: Path) -> dict[str, Path]:
    listing = output("ldd", file)
    if "not found" in listing:
        sys.exit(f"{file} lacks a library:\n{listing}")
    return {name: Path(path) for name, path in re.findall(r"^\s*([^/\s]+) => (/.*) \(0x", listing, re.MULTILINE)}


def take_libraries(users: list[Path], folder: Path) -> None:
    libgit2 = "libgit2.so." + ".".join(output("pkgconf", "--modversion", "libgit2").split(".")[:2])
    libraries = {name: qt_folder("LIBS") / name for name in [libgit2, *LOADED_LIBRARIES]}
    for file in [*users, *libraries.values()]:
        libraries |= needed_by(file)
    glibc = {Path(line).name for line in output("dpkg-query", "--listfiles", "libc6").splitlines()}
    for name in libraries.keys() - glibc:
        library = take(libraries[name], folder / name)
        # A search path of its own would take the place of the program's.
        if output("patchelf", "--print-rpath", library):
            output("patchelf", "--remove-rpath", library)


def take_data(carried: Path) -> None:
    for pack in (qt_folder("DATA") / "resources").iterdir():
        if "devtools" not in pack.name:
            take(pack, carried / "resources" / pack.name)
    take(qt_folder("TRANSLATIONS") / "qtwebengine_locales", carried / "translations/qtwebengine_locales")
    take(Path("/usr/share/X11/xkb"), carried / "xkb")
    for font in FONTS:
        take(Path("/usr/share/fonts/truetype/dejavu") / font, carried / "fonts" / font)
    shutil.copy(SETTINGS / "fonts.conf", carried)
    mime = carried / "share/mime"
    take(Path("/usr/share/mime/packages/freedesktop.org.xml"), mime / "packages/freedesktop.org.xml")
    output("env", f"XDG_DATA_DIRS={mime.parent}", "PKGSYSTEM_ENABLE_FSYNC=0", "update-mime-database", mime)
    # Mozilla's alone: the list in /etc also has whatever the builder's machine trusts.
    authorities = sorted(Path("/usr/share/ca-certificates/mozilla").glob("*.crt"))
    (carried / "authorities.pem").write_bytes(b"\n".join(file.read_bytes() for file in authorities))
    print(authorities[0])


def main(prefix: Path) -> None:
    folder = prefix / "lib/paddock/bin"
    carried = prefix / "lib/paddock/carried"
    programs = [folder / name for name in ["paddock", "paddock-gui", "paddock-keyring", "paddock-script"]]
    programs.append(take(qt_folder("LIBEXECS") / "QtWebEngineProcess", folder / "QtWebEngineProcess"))
    plugins = [take(qt_folder("PLUGINS") / name, carried / "plugins" / name) for name in PLUGINS]
    ripgrep = take(Path("/usr/bin/rg"), carried / "rg")
    take(Path("/usr/bin/esbuild"), carried / "esbuild")
    take_libraries([*programs, *plugins, ripgrep], carried / "lib")
    take_data(carried)
    shutil.copy(SETTINGS / "qt.conf", folder)

    # Unlike RUNPATH, a program's RPATH also serves its libraries and what they open, and wins over
    # LD_LIBRARY_PATH. Neither reaches the programs that it starts.
    for program in programs:
        output("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../carried/lib", program)
    output("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/lib", ripgrep)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
