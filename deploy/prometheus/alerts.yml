groups:
  - name: busyaces
    rules:
      - alert: NodeDown
        expr: up{job="busyaces"} == 0
        for: 30s
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: StoreFailing
        expr: busyaces_store_up == 0
        for: 15s
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} cannot write to its store, so nobody there can move"
      - alert: ServerFull
        expr: increase(busyaces_limited_total{limit="connections"}[5m]) > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is turning players away"
      - alert: SlowCommits
        expr: histogram_quantile(0.99, rate(busyaces_commit_seconds_bucket[5m])) > 0.1
        for: 5m
        labels: {severity: warn}
        annotations:
          summary: "{{ $labels.instance }} waits over 100 ms for its disk"
      - alert: NodeOverloaded
        expr: histogram_quantile(0.9, rate(busyaces_event_loop_lag_seconds_bucket[5m])) > 0.05
        for: 5m
        labels: {severity: warn}
        annotations:
          summary: "{{ $labels.instance }} has more work than one core can do"
