"""Real Debian packages for a test host, which has no route to the internet."""

import shutil

from testlab.base import STATE, cached, run


def _download(packages):
    def build(folder):
        # With an empty status file, apt fetches every dependency, and not only what this machine lacks.
        for name in ("lists/partial", "archives/partial"):
            (folder / name).mkdir(parents=True)
        (folder / "status").touch()
        (folder / "sources.list").write_text(_debian_source())
        options = {
            "Dir::State::Lists": folder / "lists",
            "Dir::State::status": folder / "status",
            "Dir::Cache": folder,
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": "-",
        }
        apt = ["apt-get", *(f"-o{name}={value}" for name, value in options.items())]
        run(*apt, "update")
        run(*apt, "install", "--download-only", "--yes", "--no-install-recommends", *packages)
        shutil.rmtree(folder / "lists")

    return build


def _debian_source():
    """The archive that the hosts' image was made from."""
    image = next(path for path in STATE.glob("images/bookworm-*") if path.is_dir())
    return (image / "etc/apt/sources.list").read_text()


def offer(host, packages):
    """Adds them, with all that they need, to the host's apt sources."""
    folder = cached("debs-" + "-".join(packages), _download(packages)) / "archives"
    shutil.copytree(folder, host.path("/srv/more"), ignore=shutil.ignore_patterns("partial", "lock"))
    host.path("/srv/more/Packages").write_text(run("dpkg-scanpackages", ".", cwd=folder))
    host.sudo("echo 'deb [trusted=yes] file:/srv/more ./' >/etc/apt/sources.list.d/more.list")


def install(host, packages):
    folder = cached("debs-" + "-".join(packages), _download(packages)) / "archives"
    installed = host.output("dpkg-query --show --showformat '${Package} '").split()
    host.path("/var/tmp/debs").mkdir()
    for path in folder.glob("*.deb"):
        if path.name.partition("_")[0] not in installed:
            shutil.copy(path, host.path("/var/tmp/debs"))
    host.sudo("dpkg --install /var/tmp/debs/*.deb; rm -r /var/tmp/debs")


def program(package, name=None):
    """For this machine, from a package that is only unpacked."""

    def build(folder):
        _download([package])(folder)
        run("dpkg-deb", "--extract", *folder.glob(f"archives/{package}_*.deb"), folder / "files")
        shutil.rmtree(folder / "archives")

    return cached(f"program-{package}", build) / "files/usr/bin" / (name or package)
