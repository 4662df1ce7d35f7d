"""In gpulab's conda, which would copy a stack's gigabytes before it found that the copy cannot work."""

import argparse
import os
import sys


def refuse_to_clone_a_stack(root: str) -> None:
    from conda.base.context import context, locate_prefix_by_name
    from conda.exceptions import CondaError

    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--clone", nargs="?")
    parser.add_argument("-n", "--name", nargs="?")
    options = parser.parse_known_args()[0]
    if "create" not in sys.argv or not options.clone:
        return
    context.__init__()
    try:
        source = os.path.abspath(options.clone) if os.sep in options.clone else locate_prefix_by_name(options.clone)
    except CondaError:  # conda says so itself.
        return
    folder, name = os.path.split(source)
    is_named = os.path.exists(os.path.join(root, "records", "published", name + ".json"))
    if os.path.normcase(folder) == os.path.normcase(os.path.join(root, "envs" if is_named else "builds")):
        line = (
            "gpulab: a stack cannot be cloned. For an environment of your own on it, run: gpulab-env create %s --on %s"
        )
        print(line % (options.name or "NAME", name if is_named else "STACK"), file=sys.stderr, flush=True)
        os._exit(1)  # Python is still starting, and takes any exception for a fault.
