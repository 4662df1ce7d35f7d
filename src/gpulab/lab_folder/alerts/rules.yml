---
# Prometheus rules for the file that `gpulab scheduled --prometheus FILE` writes.
groups:
  - name: gpulab
    rules:
      - alert: GpulabHostBroken
        expr: gpulab_host_condition{condition=~"failed|drift|health"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.condition }}. See gpulab report."
      - alert: GpulabHostAway
        expr: max by (host) (gpulab_host_condition{condition=~"unreachable|silent"}) == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} does not answer."
      - alert: GpulabHostNeedsAttention
        expr: gpulab_host_condition{condition=~"reboot|kernel|behind"} == 1
        for: 3d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }}: {{ $labels.condition }} for three days."
      - alert: GpulabScheduleStopped
        expr: time() - gpulab_last_run_timestamp_seconds > 6 * 3600 or absent(gpulab_last_run_timestamp_seconds)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No run of gpulab has reached a host for six hours.
