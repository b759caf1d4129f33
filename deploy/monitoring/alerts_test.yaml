# For `promtool test rules`.
rule_files: [alerts.yaml]

tests:
  - name: A process is down when its last replica is unready or gone, and not before
    interval: 1m
    input_series:
      - {series: 'balcao_ready{job="gateway", instance="a"}', values: 1x10}
      - {series: 'balcao_ready{job="gateway", instance="b"}', values: 0x10}
      - {series: 'balcao_ready{job="directory", instance="a"}', values: 1x10}
      - {series: 'balcao_ready{job="assignment", instance="a"}', values: 1x10}
      - {series: 'balcao_ready{job="metrics", instance="a"}', values: 1x10}
      - {series: 'balcao_ready{job="ingest", instance="a"}', values: 1 1 0x8}
      - {series: 'balcao_ready{job="routing", instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BalcaoProcessDown", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (job) (ALERTS{alertname="BalcaoProcessDown", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{job="ingest"}', value: 1}
          - {labels: '{job="routing"}', value: 1}

  - name: Replicas that report the same parked events raise one alert with the true number
    interval: 1m
    input_series:
      - {series: 'balcao_parked_events{consumer="routing", instance="a"}', values: 0 3 3}
      - {series: 'balcao_parked_events{consumer="routing", instance="b"}', values: 0 3 3}
    alert_rule_test:
      - alertname: BalcaoEventsParked
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, consumer: routing}
            exp_annotations:
              summary: routing gave up on 3 event(s).
              action: List them with `balcao events parked`, remove the cause, and run `balcao events replay`.

  - name: A moment of failed webhooks wakes nobody, and a lasting failure does
    interval: 1m
    input_series:
      - series: 'balcao_http_requests_total{route="POST /webhooks/{channel_id}", status="503"}'
        values: 0 9x9 19+10x10
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BalcaoWebhooksNotStored", alertstate="firing"}[10m]))
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertname="BalcaoWebhooksNotStored", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{labels: "{}", value: 1}]

  - name: Bubbles that a takeover stopped are no failure
    interval: 1m
    input_series:
      - {series: 'balcao_messages_failed_total{error_code="turn_revoked"}', values: 0+5x15}
      - {series: 'balcao_messages_failed_total{error_code="send_timeout"}', values: 0+5x15}
    promql_expr_test:
      - expr: count by (error_code) (ALERTS{alertname="BalcaoMessagesFailing"})
        eval_time: 15m
        exp_samples: [{labels: '{error_code="send_timeout"}', value: 1}]
