"""The places that users work in, with real shells, tmux and cron."""

import shlex
import subprocess

from testlab import linux
from testlab.base import cached, run, wait_for, write

PROGRAMS = ("zsh", "fish", "tmux", "cron")
# A desktop session reads /etc/profile with sh, and its terminals then start a shell that is no login shell.
_DESKTOP = "env -i HOME=$HOME NO_GCE_CHECK=true TERM=dumb sh -c '. /etc/profile; exec \"$@\"' desktop"


def _build(folder):
    image = linux.debian()
    for name in ("work", "root", "layer"):
        (folder / name).mkdir()
    mount = f"mount -t overlay overlay -o lowerdir={image},upperdir=layer,workdir=work root"
    install = f"apt-get update && apt-get install --yes --no-install-recommends {' '.join(PROGRAMS)} && apt-get clean"
    script = f"{mount} && DEBIAN_FRONTEND=noninteractive chroot root sh -c '{install} && rm -r /var/lib/apt/lists/*'"
    run("unshare", "--mount", "--propagation", "private", "sh", "-c", script, cwd=folder)


class UbuntuWithShells(linux.Ubuntu):
    """/opt is a disk of its own, in memory: it is quick, and a test can fill it."""

    def up(self, *snapshots):
        super().up(*snapshots, cached("shells", _build) / "layer")
        assert self.mount("-t", "tmpfs", "-o", "mode=755,size=12g", "tmpfs", "/opt")
        return self


def without_a_profile(host, command):
    """As `ssh HOST COMMAND` runs it."""
    done = subprocess.run([*host.ssh_command("", "student")[:-1], command], text=True, capture_output=True)
    return done.stdout + done.stderr


def _when_written(host, start):
    result = host.path("/home/student/result")
    result.unlink(missing_ok=True)
    start()
    return wait_for(lambda: result.exists() and result.read_text(), "the result", 180)


def _in_tmux(host, script):
    """Ubuntu's /etc/profile leaves PATH as it is, and Debian's, which the test hosts have, sets it anew."""
    host.sudo("cp -p /etc/profile /tmp/profile; sed -i '/^  *PATH=/s/PATH=.*/:/' /etc/profile")
    keys = shlex.quote(f"{{ {script}; }} >~/part 2>&1; mv ~/part ~/result; exit")
    try:
        return _when_written(host, lambda: host.output(f"tmux new-session -d && tmux send-keys {keys} Enter"))
    finally:
        host.sudo("cp -p /tmp/profile /etc/profile")


def _in_cron(host, command):
    """cron runs an @reboot line when it first starts."""
    write(host.path("/etc/cron.d/student"), f"@reboot student {command} >part 2>&1; mv part result\n")
    try:
        return _when_written(host, lambda: host.sudo("rm -f /run/crond.reboot; cron"))
    finally:
        host.sudo("kill $(cat /run/crond.pid); rm /etc/cron.d/student")


def _in_a_job_script(host, script):
    write(host.path("/tmp/job.sh"), f"#!/bin/bash\nset -e\n. /opt/gpulab/profile.sh\n{script}\n", 0o755)
    return host.login("/tmp/job.sh 2>&1").stdout


def _on_the_desktop(shell):
    return lambda host, script: without_a_profile(host, f"{_DESKTOP} {shell} -ic {shlex.quote(script)}")


# Each gives all that a script prints there.
_WITH_CONDA = {
    "a login shell": lambda host, script: host.login(f"exec 2>&1; {script}").stdout,
    "a desktop terminal": _on_the_desktop("bash"),
    "zsh on the desktop": _on_the_desktop("zsh"),
    "fish on the desktop": _on_the_desktop("fish"),
    "zsh as the login shell": lambda host, script: without_a_profile(host, f"zsh -lc {shlex.quote(script)}"),
    "fish as the login shell": lambda host, script: without_a_profile(host, f"fish -lc {shlex.quote(script)}"),
    "tmux": _in_tmux,
    "a job script": _in_a_job_script,
}
_BY_NAME = {"cron": _in_cron, "ssh": without_a_profile}


def without_tensorflow(host, stack):
    """The places in which a student cannot import the stack's TensorFlow, each with what it printed."""
    code = "-c 'import tensorflow as tf; print(\"imported\", tf.__file__)'"
    said = {name: place(host, f"conda activate {stack} && python {code}") for name, place in _WITH_CONDA.items()}
    said |= {name: place(host, f"python-{stack} {code}") for name, place in _BY_NAME.items()}
    return {name: text for name, text in said.items() if "imported /opt/gpulab/builds/env-" not in text}
