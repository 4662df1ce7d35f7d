"""pylock.toml, the standard lock file."""

from packaging.utils import canonicalize_name

from gpulab.importing._markers import with_extras
from gpulab.importing._places import git_address
from gpulab.importing.formats.document import Value
from gpulab.importing.formats.reading import Reading, is_for_developers


def read(reading: Reading, root: Value) -> None:
    reading.python(root["requires-python"], root["requires-python"].text)
    default = root["default-groups"].texts
    chosen = {
        canonicalize_name(name)
        for name in (*default, *root["extras"].texts, *root["dependency-groups"].texts)
        if reading.takes(name, name in default and not is_for_developers(name))
    }
    for package in root["packages"]:
        vcs, archive, folder = package["vcs"], package["archive"], package["directory"]
        place = folder["path"].text or archive["url"].text or archive["path"].text
        if folder["subdirectory"]:
            place = f"{place}/{folder['subdirectory'].text}"
        if vcs:
            place = git_address((vcs["url"] or vcs["path"]).text, vcs["commit-id"].text, vcs["subdirectory"].text)
            place = place.replace("git", vcs["type"].text or "git", 1)
        files = [each for each in (archive, package["sdist"], *package["wheels"]) if each]
        entry = reading.requirement(
            package,
            package["name"].text,
            package["version"].text,
            marker=with_extras(package["marker"].text, chosen),
            place=place,
            # The lock need not name the index. Then a file's own address tells where it came from.
            index="" if place else package["index"].text or next((each["url"].text for each in files), ""),
            hashes=[each["hashes"]["sha256"].text for each in files],
        )
        reading.add(entry)
