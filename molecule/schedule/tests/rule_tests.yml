---
rule_files: [alerts/rules.yml]
tests:
  - interval: 1h
    input_series:
      - {series: 'gpulab_host_condition{host="a", condition="health"}', values: 0 1x99}
      - {series: 'gpulab_host_condition{host="b", condition="unreachable"}', values: 1x99}
      - {series: 'gpulab_host_condition{host="b", condition="silent"}', values: 1x99}
      - {series: gpulab_last_run_timestamp_seconds, values: 0x99}
    alert_rule_test:
      - {eval_time: 0h, alertname: GpulabHostBroken, exp_alerts: []}
      - eval_time: 1h
        alertname: GpulabHostBroken
        exp_alerts:
          - exp_labels: {severity: critical, host: a, condition: health}
            exp_annotations: {summary: "a: health. See gpulab report."}
  - interval: 1m
    input_series:
      - {series: 'gpulab_host_condition{host="b", condition="unreachable"}', values: 1x5000}
      - {series: 'gpulab_host_condition{host="b", condition="silent"}', values: 1x5000}
      - {series: 'gpulab_host_condition{host="c", condition="kernel"}', values: 1x5000}
      - {series: gpulab_last_run_timestamp_seconds, values: 0x5000}
    alert_rule_test:
      - {eval_time: 1h, alertname: GpulabHostAway, exp_alerts: []}
      - eval_time: 3h
        alertname: GpulabHostAway
        exp_alerts:
          - exp_labels: {severity: warning, host: b}
            exp_annotations: {summary: b does not answer.}
      - {eval_time: 2d, alertname: GpulabHostNeedsAttention, exp_alerts: []}
      - eval_time: 73h
        alertname: GpulabHostNeedsAttention
        exp_alerts:
          - exp_labels: {severity: warning, host: c, condition: kernel}
            exp_annotations: {summary: "c: kernel for three days."}
      - {eval_time: 5h, alertname: GpulabScheduleStopped, exp_alerts: []}
      - eval_time: 7h
        alertname: GpulabScheduleStopped
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: No run of gpulab has reached a host for six hours.}
