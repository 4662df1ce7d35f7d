"""The one way in which files reach a host."""

from collections.abc import Sequence
from pathlib import Path

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import ModuleFailedError, Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.controller import ControllerAction
from gpulab.delivery.routes import Parcel
from gpulab.fetch.file import File


class ActionModule(ControllerAction):
    _unpack: Sequence[Result] = ()

    def act(self, args: Result) -> Result:
        if self.check_mode:
            return {"changed": True}
        self._unpack = list(self.plan["unpack"].values())
        return self.deliver(self.files(args["files"]), self.files(args.get("programs")))

    def deliver(self, files: list[File], programs: list[File]) -> Result:
        plan = self.plan
        with self.network.on_controller(self.run_folder):
            routes = self.routes(self.lab())
            parcels = routes.parcels(files, plan["os"], programs)
        self.meter.start(sum(each.size for each in parcels if each.place.rpartition("/")[2] not in plan["kept"]))
        try:
            return self._hand_over(parcels)
        except ModuleFailedError as failure:
            for parcel in parcels:
                if parcel.file and parcel.sha256 == failure.result.get("damaged") and isinstance(parcel.origin, Path):
                    routes.store.distrust(parcel.file)
                    failure.result["msg"] += " The next run downloads it again."
            raise
        finally:
            self.meter.start(0)

    def _hand_over(self, parcels: list[Parcel]) -> Result:
        own = {parcel.name: parcel.origin for parcel in parcels if isinstance(parcel.origin, Path)}
        if not own:
            return self._fetch(parcels)
        server = self.server()
        for name, path in own.items():
            server.offer(name, path)
        try:
            return self._fetch(parcels, f"{server.origin}/{server.secret}/", server.alive_url)
        except ModuleFailedError as failure:
            if not failure.result.get("no_route"):
                raise
            if self.network.mode == "controller":
                failure.result["msg"] += " Open that port, set gpulab_delivery_address, or use gpulab_delivery: auto."
                raise
        Display().warning(
            f"{self.host_name} cannot reach {server.origin}, so its files go through Ansible's connection, which is "
            "slower. Set gpulab_delivery_address to a port that the firewall lets through."
        )
        return self._fetch(parcels, self._push(own))

    def _fetch(self, parcels: list[Parcel], controller: str = "", alive_url: str = "") -> Result:
        """`controller` is what the name of one of the controller's files is appended to."""
        files = [
            {
                "place": each.place,
                "sha256": each.sha256,
                "outside": isinstance(each.origin, str),
                "encrypted": each.is_encrypted,
            }
            for each in parcels
        ]
        meter = f"?meter={self.meter.key}" if alive_url else ""
        origins = [each.origin if isinstance(each.origin, str) else controller + each.name + meter for each in parcels]
        more = self.network.for_host() | ({"unpack": self._unpack} if self._unpack else {})
        return self.module("fetch", files=files, origins=origins, alive_url=alive_url, **more)

    def _push(self, paths: dict[str, Path]) -> str:
        shell = self._connection._shell
        folder = str(shell.tmpdir or self._make_tmp_path())
        for name, path in paths.items():
            self._transfer_file(str(path), shell.join_path(folder, name))
        return folder.rstrip("\\/") + ("\\" if self.windows else "/")
