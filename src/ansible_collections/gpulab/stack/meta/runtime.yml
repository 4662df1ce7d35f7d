---
requires_ansible: ">=2.19.0"
plugin_routing:
  modules:
    apt_driver: &on_host
      action_plugin: gpulab.stack.on_host
    apt_hold: *on_host
    apt_leave: *on_host
    conda_prefix: *on_host
    installer: *on_host
    overlay: *on_host
    prune: *on_host
    record: *on_host
    refresh: *on_host
    release: *on_host
    repair_records: *on_host
    runfile: *on_host
    switch: *on_host
