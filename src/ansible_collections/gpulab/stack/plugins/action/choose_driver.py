"""Chooses Ubuntu's driver packages, now that apt's lists are fresh."""

from ansible.utils.display import Display

from ansible_collections.gpulab.stack.plugins.plugin_utils.action import Result
from ansible_collections.gpulab.stack.plugins.plugin_utils.host_program import HostAction
from gpulab.base.errors import GpulabError
from gpulab.plan.choose import choose
from gpulab.plan.driver.ubuntu import choose_packages
from gpulab.plan.site import driver_needs


class ActionModule(HostAction):
    def act(self, args: Result) -> Result:
        if self.check_mode:
            return {"changed": False, "packages": [], "version": "", "dkms": False, "kernels": [], "restart": False}
        offers = self.on_host("apt_offers", network=self.network.for_host())
        if offers["trouble"]:
            Display().warning(f"{self.host_name}: apt could not refresh all of its sources: {offers['trouble']}")
        lab = self.lab()
        host = self.planned_host(lab, lab.read_lock(), self.summary["facts"], args["settings"])
        rebuild = self.plan.driver_action == "rebuild"
        try:
            return {"changed": False, **choose_packages(driver_needs(host, choose(host)), offers["packages"], rebuild)}
        except GpulabError as error:
            if not offers["trouble"]:
                raise
            first = "First let apt reach its sources: see the warning, gpulab_proxy and gpulab_ca_file."
            raise GpulabError(error.cause, f"{first} Otherwise: {error.fix}") from None
