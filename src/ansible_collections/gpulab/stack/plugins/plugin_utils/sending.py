"""The one way in which files reach a host."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import HostFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.delivery.building import Wanted
from gpulab.host import steps
from gpulab.host.steps import Package

if TYPE_CHECKING:
    from gpulab.delivery.routes import Parcel


class SendingAction(HostAction):
    def with_hash(self, package: Package) -> Package:
        """A file for which nobody has published a hash has got one from the controller's download."""
        if package["sha256"] or package["source"] == "built":
            return package
        file = next(file for file in self.plan.files if file.name == package["name"])
        with self.network.on_controller(self.run_folder):
            return package | {"sha256": self.routes(self.lab()).store.with_hash(file).sha256}

    def send(self, wanted: Sequence[Wanted], ahead: bool = False) -> Result:
        """With `ahead`, a package that does not unpack is left to the role that needs it."""
        with self.network.on_controller(self.run_folder):
            routes = self.routes(lab := self.lab())
            files = self.with_wheels(lab, routes, [file for file, _ in wanted])
            parcels = {each.file.place: each for each in routes.parcels(files)}
        # Two sources may have the same file, and the store takes it once.
        known = ((file.place, each | {"sha256": parcels[file.place].file.sha256}) for file, each in wanted if each)
        uses: dict[str, list[Package]] = {place: [] for place in parcels}
        for place, package in {steps.key_of(each): (place, each) for place, each in known}.values():
            uses[place].append(package)
        # The largest come first, so that no processor waits at the end.
        load = [(each, uses[each.file.place]) for each in sorted(parcels.values(), key=lambda each: -each.size)]
        self.meter.start(sum(each.size for each in parcels.values()))
        try:
            return self._hand_over(load, ahead)
        except HostFailedError as failure:
            for parcel in parcels.values():
                if parcel.file.sha256 == failure.result.get("damaged") and isinstance(parcel.origin, Path):
                    routes.store.distrust(parcel.file)
                    failure.result["msg"] += " The next run downloads it again."
            raise
        finally:
            self.meter.start(0)

    def _hand_over(self, load: list[tuple["Parcel", list[Package]]], ahead: bool) -> Result:
        own = {parcel.name: parcel.origin for parcel, _ in load if isinstance(parcel.origin, Path)}
        if not own:
            return self._stock(load, ahead)
        server = self.server()
        for name, path in own.items():
            server.offer(name, path)
        try:
            return self._stock(load, ahead, f"{server.origin}/{server.secret}/", server.alive_url)
        except HostFailedError as failure:
            if not failure.result.get("no_route"):
                raise
            if self.network.mode == "controller":
                failure.result["msg"] += " Open that port, set gpulab_delivery_address, or use gpulab_delivery: auto."
                raise
        Display().warning(
            f"{self.host_name} cannot reach {server.origin}, so its files go through Ansible's connection, which is "
            "slower. Set gpulab_delivery_address to a port that the firewall lets through."
        )
        return self._stock(load, ahead, self.push(own))

    def _stock(
        self, load: list[tuple["Parcel", list[Package]]], ahead: bool, controller: str = "", alive_url: str = ""
    ) -> Result:
        """`controller` is what the name of one of the controller's files is appended to."""
        meter = f"?meter={self.meter.key}" if alive_url else ""
        parcels = [
            steps.Parcel(
                place=each.file.place,
                sha256=each.file.sha256,
                origin=each.origin if isinstance(each.origin, str) else controller + each.name + meter,
                outside=isinstance(each.origin, str),
                encrypted=each.is_encrypted,
                packages=packages,
            )
            for each, packages in load
        ]
        return self.on_host("stock", parcels=parcels, alive_url=alive_url, ahead=ahead, network=self.network.for_host())
