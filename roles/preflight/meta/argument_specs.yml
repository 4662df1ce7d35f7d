---
argument_specs:
  main: &main
    short_description: Look at a host, plan its changes, and stop it before any if something is wrong
    description: It exports `gpulab_plan`, which the other roles carry out.
    options:
      gpulab_stacks:
        type: raw
        description: >-
          The host's stacks. Unset: the versions file's `default`. `[]` means the driver alone.
          A stack that is dropped from the list stays until `prune.yml`.
      gpulab_driver:
        type: raw
        description: Takes the place of the versions file's `driver`. Quote a version.
      gpulab_versions_file:
        type: str
        default: versions.yml
        description: Relative to the current folder. The lock sits beside it.
      gpulab_versions:
        type: raw
        description: >-
          The versions file's content, for a playbook that has no such file. Quote every version.
          Paths in it are relative to the lock's folder.
      gpulab_lock_file:
        type: str
        default: versions.lock
        description: The lock of `gpulab_versions`, relative to the current folder.
      gpulab_root:
        type: raw
        description: >-
          Holds `envs/NAME` and, on Linux, `cuda/NAME`. Unset: `/opt/gpulab` or `C:\gpulab`.
          An absolute ASCII path with no spaces. Give gpulab a folder of its own.
      gpulab_system:
        type: bool
        default: true
        description: "`false`: no root, no driver change, and nothing written outside `gpulab_root`."
      gpulab_system_cuda:
        type: str
        default: auto
        description: >-
          The stack that owns `nvcc` on PATH, `CUDA_HOME`, `CUDA_PATH` and `/usr/local/cuda`; or `none`.
          `auto` is the first stack with an nvcc, or `none` where someone else's CUDA is already there.
      gpulab_require_gpu:
        type: bool
        default: true
        description: "`false`: install GPU stacks on a host without one, and report the GPU as not checked."
      gpulab_ignore_gpus:
        type: list
        elements: str
        default: []
        description: >-
          Cards to leave out: every card of a PCI id (`"10de:128b"`) or a name (`GT 710`), or one card by its bus
          address (`"0000:3b:00.0"`) or its UUID (`GPU-7f86909d-...`).
      gpulab_accept_missing_gpus:
        type: bool
        default: false
        description: Set it for one run after a card was taken out on purpose.
      gpulab_reboot:
        type: str
        choices: [never, when_idle, always]
        default: never
        description: >-
          `when_idle`: with no compute job and nobody logged in. `always`: even under a job.
          Only a driver change ever reboots.
      gpulab_reboot_batch:
        type: int
        description: >-
          How many hosts reboot at a time. Unset: 1.
      gpulab_verify_compute:
        type: bool
        default: true
        description: "`false`: leave out the computation on the GPU, and say so."
      gpulab_locked:
        type: bool
        default: false
        description: "`true`: fail when the lock is stale, and never write it."
      gpulab_unreachable:
        type: str
        choices: [fail, skip]
        default: fail
        description: "`skip`: a switched-off host is listed as behind, and the run succeeds."
      gpulab_look_timeout:
        type: int
        default: 600
        description: The seconds after which a host that is connected but hangs is given up, so that the others go on.
      gpulab_delivery:
        type: str
        default: auto
        description: >-
          `controller`: hosts fetch files from the controller over HTTP.
          `auto`: the same, and through Ansible's connection where that fails.
          `direct`: hosts download for themselves. Or the URL of a folder that `gpulab mirror` wrote.
      gpulab_delivery_address:
        type: str
        default: ""
        description: The controller's `ADDRESS`, `ADDRESS:PORT` or `:PORT`. What is left out is chosen for each run.
      gpulab_proxy:
        type: str
        default: ""
        description: >-
          `http://[USER:PASSWORD@]HOST:PORT`, for hosts' downloads, for apt, and for a controller that has no proxy
          variables. Empty: each machine's own settings. Traffic from a host to the controller never uses a proxy.
      gpulab_no_proxy:
        type: list
        elements: str
        default: []
        description: Host names and domains that are reached without `gpulab_proxy`, such as a mirror's.
      gpulab_ca_file:
        type: str
        default: ""
        description: >-
          A file on the controller with a private CA's certificates. gpulab's downloads and apt trust them besides
          the usual ones, for this run. No machine's trust store is changed.
      gpulab_pytorch_index:
        type: str
        default: ""
        description: The address of a mirror of PyTorch's own index. The command reads `$GPULAB_PYTORCH_INDEX` instead.
      gpulab_rollback:
        type: list
        elements: str
        default: []
        description: The stacks that `rollback.yml` turns back. Empty means all.
      gpulab_remove:
        type: raw
        description: "The stacks that `remove.yml` takes away. Unset: gpulab as a whole."
      gpulab_overrule:
        type: bool
        default: false
        description: "`true`, for one run: undo what another checkout did to a host."
      gpulab_builder:
        type: str
        default: ""
        description: The Linux host of the inventory that builds source packages. By default, the controller does.
      gpulab_switch:
        type: bool
        default: true
        description: "`false`: build and verify, and move no name. A later run then only switches."
      gpulab_scheduled:
        type: raw
        description: >-
          `true`: change nothing while the lab folder has uncommitted changes, or on a host with someone else's trial.
          Unset, it is true for a run with `gpulab_locked`, `gpulab_unreachable: skip` and no `--limit`.
      preflight_purpose:
        type: str
        choices: [site, verify, benchmark, rollback, prune, remove]
        default: site
        description: What to plan for. The playbooks set it.
      preflight_before:
        type: str
        default: ""
        description: A task file of your own, run before this role's work.
      preflight_after:
        type: str
        default: ""
        description: A task file of your own, run after this role's work.
  first: *main  # The same, also for a host that has a plan already. The playbooks start here.
