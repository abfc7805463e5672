# Prometheus alert rules for Fanline; see docs/monitoring.md. They expect a scrape job named "fanline".
groups:
  - name: fanline
    rules:
      - alert: FanlineProcessDown
        expr: up{job="fanline"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is stopped, unreachable, or refusing the scraper's key."

      - alert: FanlineDatabaseDown
        expr: fanline_dependency_up{dependency="database"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, and answers 503."

      - alert: FanlineDegraded
        expr: fanline_dependency_up{dependency!="database"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} cannot use the {{ $labels.dependency }}. Pages are exact, but cost more."

      - alert: FanlineServerErrors
        expr: |
          sum by (job) (rate(fanline_http_request_errors_total{status=~"5.."}[5m]))
            / sum by (job) (rate(fanline_http_request_duration_seconds_count[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: More than 1% of requests fail on the server's side.

      - alert: FanlineShedding
        expr: sum by (job, instance, reason) (rate(fanline_http_shed_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is refusing requests for lack of room ({{ $labels.reason }})."

      - alert: FanlineTimelinesSlow
        expr: |
          histogram_quantile(0.99, sum by (job, le) (
            rate(fanline_http_request_duration_seconds_bucket{route="/v1/accounts/{id}/timeline"}[5m])
          )) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than 1% of timeline pages take over 250 ms. Look at rebuilds and store fallbacks.

      - alert: FanlineFanoutBehind
        expr: max by (job, lane) (fanline_fanout_lag_seconds) > 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.lane }} lane is over 30 s behind. Check the workers."

      # Over a window, as the threshold is raised now and then to see whether the overload has passed.
      - alert: FanlineThresholdLowered
        expr: avg_over_time((fanline_effective_threshold_followers < bool fanline_threshold_followers)[15m:1m]) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps up only by leaving ordinary posts pulled. Add workers."

      - alert: FanlineConsumerBehind
        expr: max by (job, consumer) (fanline_consumer_lag_seconds) > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} is over 5 minutes behind."

      - alert: FanlineDeadLetters
        expr: max by (job) (fanline_dead_letters) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Workers gave up on some jobs. List them with `fanline dead-letters`.
