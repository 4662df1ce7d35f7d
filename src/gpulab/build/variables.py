"""The variables that tell a build, gpulab's or a user's, which cards to compile for."""

from collections.abc import Mapping, Sequence

from gpulab.catalog import BuildRecipe


def for_cards(architectures: Sequence[str]) -> dict[str, str]:
    """`architectures` are compute capabilities, from old to new. PTX of the newest lets a later card run the code."""
    numbers = ";".join(each.replace(".", "") for each in architectures)
    return {"TORCH_CUDA_ARCH_LIST": ";".join(architectures) + "+PTX", "CUDAARCHS": numbers} if architectures else {}


def for_build(known: BuildRecipe, architectures: Sequence[str], own: Mapping[str, str]) -> dict[str, str]:
    """`own` are the package's entries under `build_env`."""
    cards = for_cards(architectures)
    generations = ";".join(dict.fromkeys(f"{each.partition('.')[0]}0" for each in architectures))
    words = {"numbers": cards.get("CUDAARCHS", ""), "generations": generations}
    listed = {name: value.format(**words) for name, value in known.variables.items()}
    return {**listed, **cards, "FORCE_CUDA": "1" if cards else "0", **own}
