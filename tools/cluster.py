"""A real Kubernetes node for tests, fenced in by namespaces and control groups of its own.

Usage: cluster.py fetch PROGRAMS   installs Kubernetes, etcd and containerd in that folder
       cluster.py hold PROGRAMS STATE   runs an empty cluster until standard input ends

`hold` prints "ready" once STATE/bin/kubectl works, or else why it cannot run here. The cluster has the image
localhost/busybox:1, no route out and no DNS. It accepts a NetworkPolicy and ignores it. STATE/bin/on-node runs a command in
its network.
"""

import hashlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

NODE = "10.88.0.1"
CGROUPS = Path("/sys/fs/cgroup")
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# The kubelet would write these for the whole machine. It is shown files that have them already.
KERNEL_SETTINGS = {"vm/overcommit_memory": 1, "vm/panic_on_oom": 0, "kernel/panic": 10, "kernel/panic_on_oops": 1,
                   "kernel/keys/root_maxkeys": 1000000, "kernel/keys/root_maxbytes": 25000000}


def run(*words: object, **options: object) -> None:
    subprocess.run([str(word) for word in words], check=True, stdout=subprocess.DEVNULL, **options)


def wait_for(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(f"Gave up waiting for {what}.")
        time.sleep(0.2)


def obstacle() -> str:
    if os.geteuid() != 0:
        return "a cluster needs root"
    return "" if (CGROUPS / "memory/memory.limit_in_bytes").exists() else "a cluster needs control groups of version 1"


def fetch(programs: Path) -> None:
    if why := obstacle() or ("" if shutil.which("micromamba") else "a cluster needs micromamba"):
        return print(f"The tests of the kubernetes driver will be skipped: {why}.")
    if not (programs / "env/bin/kubelet").exists():
        run("micromamba", "create", "--yes", "--quiet", "--prefix", programs / "env", "--channel", "conda-forge",
            "kubernetes-server=1.34", "kubernetes-client=1.34", "etcd")
    if (programs / "debian/usr/bin/containerd").exists():
        return
    # Unpacked, since installing containerd would start it for the whole machine.
    with tempfile.TemporaryDirectory() as downloads:
        os.chmod(downloads, 0o777)
        if subprocess.run(["apt-get", "download", "-qq", "containerd", "containernetworking-plugins"], cwd=downloads).returncode:
            run("apt-get", "update", "-qq")
            run("apt-get", "download", "-qq", "containerd", "containernetworking-plugins", cwd=downloads)
        for package in sorted(Path(downloads).iterdir(), reverse=True):
            run("dpkg", "--extract", package, programs / "debian")


def archive(entries: dict[str, bytes | str | None]) -> bytes:
    """Bytes make a program, a text a symlink, and None a folder."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in entries.items():
            entry = tarfile.TarInfo(name)
            entry.mode = 0o755
            if isinstance(content, bytes):
                entry.size = len(content)
            else:
                entry.type, entry.linkname = (tarfile.SYMTYPE, content) if content else (tarfile.DIRTYPE, "")
            tar.addfile(entry, io.BytesIO(content) if isinstance(content, bytes) else None)
    return packed.getvalue()


def image() -> bytes:
    """It also serves as the one that holds each pod's namespaces, since nothing can be pulled."""
    busybox = shutil.which("busybox", path=SYSTEM_PATH)
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    layer = archive({"bin": None, "etc": None, **{f"bin/{name}": "busybox" for name in applets},
                     "bin/busybox": Path(busybox).read_bytes()})
    settings = {"os": "linux", "architecture": subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip(),
                "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "999999999"]},
                "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer).hexdigest()]}}
    manifest = [{"Config": "settings", "RepoTags": ["localhost/busybox:1"], "Layers": ["layer"]}]
    return archive({"layer": layer, "settings": json.dumps(settings).encode(), "manifest.json": json.dumps(manifest).encode()})


def configure(programs: Path, state: Path) -> None:
    certificate, key = str(state / "certificate"), str(state / "key")
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", 2, "-keyout", key, "-out", certificate,
        "-subj", "/O=system:masters/CN=tests", "-addext", f"subjectAltName=IP:127.0.0.1,IP:{NODE}", stderr=subprocess.DEVNULL)
    no_eviction = dict.fromkeys(["memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available"], "0%")
    documents = {
        "kubeconfig": {
            "apiVersion": "v1", "kind": "Config", "current-context": "tests",
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "tests"}}],
            "clusters": [{"name": "tests", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": certificate}}],
            "users": [{"name": "tests", "user": {"client-certificate": certificate, "client-key": key}}]},
        "networks/pods.conflist": {
            "cniVersion": "1.0.0", "name": "pods",
            "plugins": [{"type": "bridge", "bridge": "pods", "ipam": {"type": "host-local", "subnet": "10.88.0.0/16", "gateway": NODE}}]},
        "kubelet.json": {
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
            "tlsCertFile": certificate, "tlsPrivateKeyFile": key, "authorization": {"mode": "AlwaysAllow"},
            "authentication": {"x509": {"clientCAFile": certificate}, "webhook": {"enabled": False}},
            "cgroupsPerQOS": False, "enforceNodeAllocatable": [], "failSwapOn": False, "oomScoreAdj": 0,
            "evictionHard": no_eviction, "imageGCHighThresholdPercent": 100, "protectKernelDefaults": True,
            # Without those groups, resizing makes the kubelet crash now and then when a pod is deleted.
            "featureGates": {"InPlacePodVerticalScaling": False},
            "makeIPTablesUtilChains": False, "hairpinMode": "none", "resolvConf": "",
            "volumePluginDir": "/var/lib/plugins", "nodeStatusUpdateFrequency": "2s"}}
    (state / "networks").mkdir()
    for name, document in documents.items():
        (state / name).write_text(json.dumps(document))
    (state / "containerd.toml").write_text(f"""version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/busybox:1"
disable_apparmor = true
restrict_oom_score_adj = true
cni = {{ bin_dir = "{programs}/debian/usr/lib/cni", conf_dir = "{state}/networks" }}
""")
    (state / "image.tar").write_bytes(image())


def make_groups() -> list[Path]:
    """One below each of this process's own, whose limits so still hold."""
    groups = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        hierarchy = CGROUPS / (controllers.removeprefix("name=") or "unified")
        if not hierarchy.is_dir():
            continue
        groups.append(group := hierarchy / own.lstrip("/") / f"paddock-cluster-{os.getpid()}")
        group.mkdir()
        for name in ("cpuset.cpus", "cpuset.mems"):
            if (group / name).exists():
                (group / name).write_text((group.parent / name).read_text())
        for name, limit in (("memory.limit_in_bytes", 3 << 30), ("pids.max", 4096)):
            if (group / name).exists():
                (group / name).write_text(str(limit))
    return groups


def remove_group(group: Path) -> bool:
    try:
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)
    except OSError:
        return False  # its processes are still ending
    return True


def fence(state: Path, groups: list[Path]) -> None:
    """Leaves the cluster no way to change the machine's kernel settings, control groups or service folders."""
    def bind(source: object, target: object, *options: str) -> None:
        run("mount", "--no-mtab", "--bind", *options, source, target)

    def parked(name: str) -> Path:
        (folder := Path("/run/parked", name)).mkdir(parents=True)
        return folder

    run("mount", "--no-mtab", "-t", "tmpfs", "-o", "mode=755", "none", "/run")
    moves = [(group, parked(name := group.relative_to(CGROUPS).parts[0]), CGROUPS / name) for group in groups]
    moves.append((Path("/proc/sys/net"), parked("net"), Path("/proc/sys/net")))
    for source, meanwhile, _ in moves:
        bind(source, meanwhile)
    run("umount", "--no-mtab", "--lazy", "/sys")
    run("mount", "--no-mtab", "-t", "sysfs", "-o", "ro", "none", "/sys")
    run("mount", "--no-mtab", "-t", "tmpfs", "-o", "mode=755", "none", CGROUPS)
    bind("/proc/sys", "/proc/sys", "-o", "ro")
    for _, meanwhile, target in moves:
        target.mkdir(exist_ok=True)
        run("mount", "--no-mtab", "--move", meanwhile, target)
    for name, value in KERNEL_SETTINGS.items():
        (shown := parked(name) / "value").write_text(f"{value}\n")
        bind(shown, "/proc/sys/" + name, "-o", "ro")
    if os.access("/proc/sys/vm/swappiness", os.W_OK):
        sys.exit("The kernel's settings can still be written.")
    for name in ("lib", "log"):
        (state / name).mkdir()
        bind(state / name, "/var/" + name)
    run("mount", "--no-mtab", "--make-rshared", "/")
    run("hostname", "node")
    run("ip", "-batch", "-", text=True,
        input=f"link set lo up\nlink add pods address 02:00:00:00:00:01 type bridge\naddress add {NODE}/16 dev pods\nlink set pods up\n")


def be_node(state: Path, groups: list[Path]) -> None:
    """As the first process of the new namespaces."""
    if os.getpid() != 1:
        sys.exit("Only `hold` starts a node.")
    fence(state, groups)

    def start(program: str, options: dict[str, object]) -> None:
        with open(state / "log" / program, "w") as log:
            subprocess.Popen([program, *(f"--{name}={value}" for name, value in options.items())], stdout=log, stderr=log)

    def ask(*words: str) -> str:
        return subprocess.run(["kubectl", *words], capture_output=True, text=True).stdout

    client = {"kubeconfig": "kubeconfig"}
    alone = {**client, "leader-elect": "false", "secure-port": 0}
    start("etcd", {"data-dir": "/run/etcd"})
    start("containerd", {"config": "containerd.toml"})
    start("kube-apiserver", {
        "etcd-servers": "http://127.0.0.1:2379", "advertise-address": NODE, "service-cluster-ip-range": "10.96.0.0/16",
        "authorization-mode": "RBAC", "kubelet-preferred-address-types": "InternalIP", "service-account-issuer": "https://tests",
        **dict.fromkeys(["tls-cert-file", "client-ca-file", "kubelet-client-certificate"], "certificate"),
        **dict.fromkeys(["tls-private-key-file", "kubelet-client-key", "service-account-key-file", "service-account-signing-key-file"], "key")})
    wait_for("containerd", Path("/run/containerd/containerd.sock").exists)
    run("ctr", "--namespace=k8s.io", "images", "import", "image.tar")
    wait_for("the API server", lambda: ask("get", "--raw=/readyz") == "ok")
    start("kube-scheduler", alone)
    start("kube-controller-manager", {**alone, "flex-volume-plugin-dir": "/var/lib/plugins", "root-ca-file": "certificate"})
    start("kubelet", {**client, "config": "kubelet.json", "node-ip": NODE})
    untainted_and_ready = '--output=jsonpath={.spec.taints}{.status.conditions[?(@.type=="Ready")].status}'
    wait_for("the node", lambda: ask("get", "node/node", untainted_and_ready) == "True")
    wait_for("the default account", lambda: ask("get", "serviceaccount/default"))
    (state / "ready").touch()
    while True:
        os.wait()


def hold(programs: Path, state: Path) -> None:
    if why := obstacle() or ("" if (programs / "debian/usr/bin/containerd").exists() else "run ./dev peers to install a cluster"):
        return print(why)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    configure(programs, state)
    groups = make_groups()

    def join_groups() -> None:
        for group in groups:
            (group / "cgroup.procs").write_text("0")

    environment = {"PATH": f"{SYSTEM_PATH}:{programs}/debian/usr/bin:{programs}/env/bin", "KUBECONFIG": f"{state}/kubeconfig", "HOME": str(state)}
    node = subprocess.Popen(
        ["setpriv", "--pdeathsig=KILL", "unshare", "--net", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--propagation=private", "--mount-proc", "--kill-child",
         sys.executable, Path(__file__).resolve(), "node", state, *groups],
        cwd=state, env=environment, stdin=subprocess.DEVNULL, preexec_fn=join_groups)
    try:
        wait_for("the cluster", lambda: (state / "ready").exists() or (node.poll() is not None and sys.exit("The node has ended.")))
        (state / "bin").mkdir()
        inside = f"exec nsenter --target={node.pid} --net"
        kubectl = f"'{programs}/env/bin/kubectl' --kubeconfig='{state}/kubeconfig' --cache-dir='{state}/cache'"
        for name, command in (("on-node", inside), ("kubectl", f"{inside} {kubectl}")):
            (state / "bin" / name).write_text(f'#!/bin/sh\n{command} "$@"\n')
            (state / "bin" / name).chmod(0o755)
        print("ready", flush=True)
        sys.stdin.read()
    finally:
        node.kill()
        node.wait()
        for group in groups:
            wait_for(f"{group} to empty", lambda: remove_group(group))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fetch", folder]:
            fetch(Path(folder).resolve())
        case ["hold", folder, scratch]:
            hold(Path(folder).resolve(), Path(scratch).resolve())
        case ["node", scratch, *own_groups]:
            be_node(Path(scratch), [Path(group) for group in own_groups])
        case _:
            sys.exit(__doc__)
