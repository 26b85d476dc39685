"""Fails on an include that runs backwards: each folder includes only itself and those before it in LAYERS."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = """
    base
    sandbox/protocol sandbox/layout sandbox/guard sandbox/snapshots/scan sandbox/warden sandbox/guest
    sandbox sandbox/lifecycle sandbox/drivers sandbox/client sandbox/network sandbox/snapshots
    core/text core/net core/policy core/config core/journal core/providers core/thread core/workspace
    core/tools core/script core/calls core/checks core/agents core/engine core/undo core/attempts core/git
    core/exchange core/demo
    ui app tests
""".split()


def layer_of(path: Path) -> int:
    """The place of the innermost folder that is listed."""
    for folder in path.parents:
        if str(folder) in LAYERS:
            return LAYERS.index(str(folder))
    sys.exit(f"{path}: its folder has no place in tools/layers.py")


def backward_includes(file: Path) -> list[str]:
    names = re.findall(r'^#include "(.+\.h)"', (ROOT / file).read_text(), re.MULTILINE)
    return [f"{file} includes {name}, which lies above it" for name in names if layer_of(Path(name)) > layer_of(file)]


if __name__ == "__main__":
    faults = [fault for name in sys.argv[1:] for fault in backward_includes(Path(name))]
    sys.exit("\n".join(faults) or None)
