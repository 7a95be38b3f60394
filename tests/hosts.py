"""Test hosts: network, mount and host-name namespaces on a bridge that reaches nothing else. They need root."""
import os
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

ADDRESSES = {"head": "10.77.0.1", "alpha": "10.77.0.2", "beta": "10.77.0.3"}


class Hosts:
    """Each has a file system of its own at `local`. `shell` is like ssh, and forwards no environment."""

    def __init__(self, case):
        if os.geteuid() != 0:
            case.skipTest("only root can make test hosts")
        case.need("unshare", "nsenter", "ip", "mount")
        self.local = case.directory / "local"
        self.local.mkdir()
        self.pids = {}
        names = case.write("hosts", "127.0.0.1 localhost\n" + "".join(f"{at} {name}\n" for name, at in ADDRESSES.items()))
        for name in ADDRESSES:
            script = ('hostname "$1" && mount -t tmpfs tmpfs "$2" -o mode=1777 && mount --bind "$3" /etc/hosts && '
                      "ip link set lo up && echo up && exec cat")
            holder = subprocess.Popen(["unshare", "-num", "sh", "-c", script, "sh", name, self.local, names], text=True,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            case.addCleanup(holder.communicate)
            answer = holder.stdout.readline()
            if answer != "up\n":
                case.skipTest(f"namespaces cannot be made here: {answer.strip()}")
            self.pids[name] = holder.pid
            case.addCleanup(self.kill, name)
        self.run("head", f"ip link add eth0 type bridge && ip addr add {ADDRESSES['head']}/24 dev eth0 && ip link set eth0 up")
        for name in ("alpha", "beta"):
            self.run("head", f"ip link add {name} type veth peer name eth0 netns {self.pids[name]} && "
                             f"ip link set {name} master eth0 up")
            self.run(name, f"ip addr add {ADDRESSES[name]}/24 dev eth0 && ip link set eth0 up")
        choices = "".join(f"{name}) pid={pid};; " for name, pid in self.pids.items())
        self.shell = case.write("remote", f"""#!/bin/sh
while [ "${{1#-}}" != "$1" ]; do shift; done
case $1 in {choices}*) exit 255;; esac
shift
exec env -i PATH="$PATH" HOME="$HOME" UCX_TLS=tcp,self TMPDIR={shlex.quote(str(self.local))} nsenter -t $pid -n -u -m sh -c "$*"
""")
        self.shell.chmod(0o755)

    def enter(self, name):
        return ["nsenter", "-t", str(self.pids[name]), "-n", "-u", "-m"]

    def run(self, name, script):
        return subprocess.check_output([*self.enter(name), "sh", "-c", script], text=True)

    def spools(self, name):
        return list(Path(f"/proc/{self.pids[name]}/root{self.local}").glob("perfkin-node-*"))

    def processes(self, name):
        """The name of each by its id."""
        space, found = os.readlink(f"/proc/{self.pids[name]}/ns/uts"), {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if int(process.name) != self.pids[name] and os.readlink(process / "ns" / "uts") == space:
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    def kill(self, name, only=None):
        """Sends SIGKILL to what the test started on that host, the daemon first."""
        for pid, program in sorted(self.processes(name).items(), key=lambda item: item[1] != "perfkin-daemon"):
            if only in (None, program):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
