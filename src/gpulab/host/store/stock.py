"""Bringing files to the host. A package is unpacked into the store as soon as it is there, and its archive deleted."""

from __future__ import annotations

from concurrent.futures import FIRST_EXCEPTION, wait

from gpulab.host import files, network
from gpulab.host.commands import worker_count
from gpulab.host.errors import StepError
from gpulab.host.root import Root
from gpulab.host.steps import Network, Params, Parcel
from gpulab.host.store import download, unpack

_FEWEST_WORKERS = 3  # So that the link is in use while the processors unpack.


def _bring(root: Root, parcel: Parcel, settings: Network, ahead: bool) -> bool:
    path = root.path / "cache" / parcel["place"]
    is_new = download.fetch(root, path, parcel, settings)
    try:
        for package in parcel["packages"]:
            unpack.unpack(root, package, path)
    except StepError:
        if ahead:  # The role that needs the package tries again, and reports it.
            return is_new
        raise
    if parcel["packages"]:
        files.remove(path)
    return is_new


def stock(root: Root, params: Params) -> Params:
    """The parcels are started in their order. After one failure, no more are."""
    if params["alive_url"] and not network.lives(params["alive_url"]):
        raise StepError(f"The host cannot reach {network.server_of(params['alive_url'])}.", no_route=True)
    with root.step(), root.system.workers(max(worker_count(), _FEWEST_WORKERS)) as pool:
        work = [pool.submit(_bring, root, each, params["network"], params["ahead"]) for each in params["parcels"]]
        for each in wait(work, return_when=FIRST_EXCEPTION).not_done:
            each.cancel()
        count = sum(each.result() for each in work if not each.cancelled())
    return {"changed": bool(count), "fetched": count}
