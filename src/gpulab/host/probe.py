"""Running one of gpulab's programs with a stack's own Python."""

from __future__ import annotations

import json

from gpulab.host.builds import manifest
from gpulab.host.builds.prefix import python_of
from gpulab.host.commands import execute
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Params, Texts


def output_of(root: Root, build: str, texts: Texts, unprivileged: bool) -> str:
    """Runs probe.py of `texts` on their request.json. Returns what it printed, or why it failed."""
    with root.system.as_a_user(root, root.build(build), unprivileged) as (folder, options):
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        command = [python_of(root, build), "-I", "-B", "probe.py", str(folder / "request.json")]
        try:
            return execute("The probe", command, folder, options)
        except (StepError, OSError) as error:
            return str(error)


def probe(root: Root, params: Params) -> Params:
    """Of the candidates, the first that is built is probed."""
    built = manifest.complete_builds(root)
    candidate = next((each for each in params["candidates"] if each["env"] in built), None)
    if not candidate:
        raise StepError("The stack has not been built. Run site.yml without --tags or --skip-tags.")
    texts = {"probe.py": params["source"], **params["files"], "request.json": json.dumps(candidate["request"])}
    output = output_of(root, candidate["env"], texts, params["unprivileged"])
    return {"changed": False, "env": candidate["env"], "output": output}
