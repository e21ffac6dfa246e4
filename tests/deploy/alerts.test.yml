rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - {series: 'up{job="busyaces", instance="a"}', values: 1 1 0x60}
      - {series: 'busyaces_store_up{instance="a"}', values: 1 1 0x60}
      - {series: 'busyaces_limited_total{instance="a", limit="connections"}', values: 0 0 0+1x60}
      - {series: 'busyaces_commit_seconds_bucket{instance="a", le="0.1"}', values: 0+1x60}
      - {series: 'busyaces_commit_seconds_bucket{instance="a", le="1.0"}', values: 0+9x60}
      - {series: 'busyaces_commit_seconds_bucket{instance="a", le="+Inf"}', values: 0+9x60}
      - {series: 'busyaces_event_loop_lag_seconds_bucket{instance="a", le="0.05"}', values: 0+1x60}
      - {series: 'busyaces_event_loop_lag_seconds_bucket{instance="a", le="1.0"}', values: 0+9x60}
      - {series: 'busyaces_event_loop_lag_seconds_bucket{instance="a", le="+Inf"}', values: 0+9x60}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 15s
        exp_samples: []
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: "{}", value: 5}]
