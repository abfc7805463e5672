# For `promtool test rules`. Each alert is quiet at first, and fires once its cause has lasted.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="fanline",instance="a"}'
        values: 1x9 0x50
    alert_rule_test:
      - { alertname: FanlineProcessDown, eval_time: 11m }
      - alertname: FanlineProcessDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { job: fanline, instance: a, severity: warning }
            exp_annotations:
              summary: a is stopped, unreachable, or refusing the scraper's key.

  - interval: 1m
    input_series:
      - series: 'fanline_dependency_up{job="fanline",instance="a",dependency="database"}'
        values: 1x9 0x50
      - series: 'fanline_dependency_up{job="fanline",instance="a",dependency="cache"}'
        values: 0x60
    alert_rule_test:
      - { alertname: FanlineDatabaseDown, eval_time: 10m }
      - alertname: FanlineDatabaseDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: fanline, instance: a, dependency: database, severity: critical }
            exp_annotations:
              summary: a cannot reach the database, and answers 503.

  - interval: 1m
    input_series:
      - series: 'fanline_dependency_up{job="fanline",instance="a",dependency="cache"}'
        values: 1x9 0x50
      - series: 'fanline_dependency_up{job="fanline",instance="a",dependency="database"}'
        values: 0x60
    alert_rule_test:
      - { alertname: FanlineDegraded, eval_time: 14m }
      - alertname: FanlineDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: { job: fanline, instance: a, dependency: cache, severity: warning }
            exp_annotations:
              summary: a cannot use the cache. Pages are exact, but cost more.

  - interval: 1m
    input_series:
      - series: 'fanline_http_request_duration_seconds_count{job="fanline",instance="a"}'
        values: 0+1000x60
      - series: 'fanline_http_request_errors_total{job="fanline",instance="a",status="404"}'
        values: 0+500x60
      - series: 'fanline_http_request_errors_total{job="fanline",instance="a",status="503"}'
        values: 0+5x19 150+50x40
    alert_rule_test:
      - { alertname: FanlineServerErrors, eval_time: 19m }
      - alertname: FanlineServerErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: fanline, severity: critical }
            exp_annotations:
              summary: More than 1% of requests fail on the server's side.

  - interval: 1m
    input_series:
      - series: 'fanline_http_shed_total{job="fanline",instance="a",reason="bodies"}'
        values: 0x4 9x19 10+5x30
    alert_rule_test:
      - { alertname: FanlineShedding, eval_time: 20m }
      - alertname: FanlineShedding
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: fanline, instance: a, reason: bodies, severity: warning }
            exp_annotations:
              summary: a is refusing requests for lack of room (bodies).

  - interval: 1m
    input_series:
      - series: 'fanline_http_request_duration_seconds_bucket{job="fanline",instance="a",route="/v1/accounts/{id}/timeline",le="0.25"}'
        values: 0+100x19 1990+90x40
      - series: 'fanline_http_request_duration_seconds_bucket{job="fanline",instance="a",route="/v1/accounts/{id}/timeline",le="0.5"}'
        values: 0+100x60
      - series: 'fanline_http_request_duration_seconds_bucket{job="fanline",instance="a",route="/v1/accounts/{id}/timeline",le="+Inf"}'
        values: 0+100x60
    alert_rule_test:
      - { alertname: FanlineTimelinesSlow, eval_time: 25m }
      - alertname: FanlineTimelinesSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: fanline, severity: warning }
            exp_annotations:
              summary: More than 1% of timeline pages take over 250 ms. Look at rebuilds and store fallbacks.

  - interval: 1m
    input_series:
      - series: 'fanline_fanout_lag_seconds{job="fanline",instance="a",lane="light"}'
        values: 0 90 0x8 60x50
      - series: 'fanline_fanout_lag_seconds{job="fanline",instance="b",lane="light"}'
        values: 0 90 0x8 60x50
      - series: 'fanline_fanout_lag_seconds{job="fanline",instance="a",lane="heavy"}'
        values: 5x60
    alert_rule_test:
      - { alertname: FanlineFanoutBehind, eval_time: 14m }
      - alertname: FanlineFanoutBehind
        eval_time: 18m
        exp_alerts:
          - exp_labels: { job: fanline, lane: light, severity: warning }
            exp_annotations:
              summary: The light lane is over 30 s behind. Check the workers.

  - interval: 1m
    input_series:
      - series: 'fanline_threshold_followers{job="fanline",instance="a"}'
        values: 10000x60
      - series: 'fanline_effective_threshold_followers{job="fanline",instance="a"}'
        values: 10000x9 2500x9 10000 2500x9 10000 2500x30
    alert_rule_test:
      - { alertname: FanlineThresholdLowered, eval_time: 25m }
      - alertname: FanlineThresholdLowered
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: fanline, instance: a, severity: warning }
            exp_annotations:
              summary: a keeps up only by leaving ordinary posts pulled. Add workers.

  - interval: 1m
    input_series:
      - series: 'fanline_consumer_lag_seconds{job="fanline",instance="a",consumer="relay"}'
        values: 0+60x60
    alert_rule_test:
      - { alertname: FanlineConsumerBehind, eval_time: 9m }
      - alertname: FanlineConsumerBehind
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: fanline, consumer: relay, severity: warning }
            exp_annotations:
              summary: relay is over 5 minutes behind.

  - interval: 1m
    input_series:
      - series: 'fanline_dead_letters{job="fanline",instance="a"}'
        values: 0x9 2x50
    alert_rule_test:
      - { alertname: FanlineDeadLetters, eval_time: 14m }
      - alertname: FanlineDeadLetters
        eval_time: 16m
        exp_alerts:
          - exp_labels: { job: fanline, severity: warning }
            exp_annotations:
              summary: Workers gave up on some jobs. List them with `fanline dead-letters`.
