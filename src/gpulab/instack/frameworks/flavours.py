"""What a framework's installed packages need before pip finds them consistent."""

import glob
import os
import re


def name_the_flavour(site: str) -> None:
    """Packages ask for `tensorflow`. pip has to know that tensorflow-cpu or tensorflow-gpu answers that."""
    installed = [os.path.basename(path) for path in glob.glob(os.path.join(glob.escape(site), "*.dist-info"))]
    flavours = [re.fullmatch(r"tensorflow_([cg]pu)-(.+)\.dist-info", name) for name in installed]
    asking = re.compile(rb"^Requires-Dist: tensorflow(?![\w.-])(?!.*extra ==)", re.MULTILINE)

    def asks(name: str) -> bool:
        with open(os.path.join(site, name, "METADATA"), "rb") as stream:
            return bool(asking.search(stream.read()))

    for flavour, version in (found.groups() for found in flavours if found):
        alias = "tensorflow-%s.dist-info" % version
        if alias not in installed and any(map(asks, installed)):
            os.mkdir(os.path.join(site, alias))
            metadata = "Metadata-Version: 2.1\nName: tensorflow\nVersion: {1}\nRequires-Dist: tensorflow-{0}=={1}\n"
            for name, text in {"METADATA": metadata.format(flavour, version), "RECORD": ""}.items():
                with open(os.path.join(site, alias, name), "w") as stream:
                    stream.write(text)
