# Run by `make promtool`. Samples and evaluations are 30 s apart, so "1x40" is twenty minutes.
rule_files:
  - ../../config/chart/files/rules.yaml
evaluation_interval: 30s

tests:
  - name: a change of reason does not restart the timer, and the notification follows it
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing"}
        values: 1x50 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Healthy"}
        values: _x51 1x10
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MissingRequest"}
        values: 1x19 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="NoReadyPods"}
        values: _x20 1x30 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="OnTarget"}
        values: _x51 1x10
    promql_expr_test:
      - expr: &hpa-alerts count by (alertname, cluster, horizontalpodautoscaler) (ALERTS{alertstate="firing", alertname!="HpaHealthOperatorDown"})
        eval_time: 14m30s
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 25m30s
        exp_samples: []
    alert_rule_test:
      - alertname: HpaFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, horizontalpodautoscaler: web }
            exp_annotations:
              summary: HPA shop/web cannot follow its load.
              description: "The root cause is NoReadyPods. Find why the new pods do not start, and roll back if they are a new release. Runbook: docs/reasons/NoReadyPods.md - For the evidence and the patch, run: hpa-health explain web -n shop"
              runbook_url: docs/metrics-and-alerts.md#hpafailing

  - name: hand-overs with a gap of 90 s neither restart a timer nor resolve an alert
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MissingRequest", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="api", state="Degraded", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="api", reason="CappedAtMax", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="api", reason="CappedAtMax", severity="warning", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_capped{namespace="shop", horizontalpodautoscaler="api", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_capacity_short{namespace="shop", horizontalpodautoscaler="api", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="queue", reason="Flapping", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_flapping{namespace="shop", horizontalpodautoscaler="queue", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="cache", reason="HeldByMemory", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="cache", reason="HeldByMemory", severity="warning", pod="a"}
        values: 1x7 stale _x20 _x11 _x3 1x80
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MissingRequest", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="api", state="Degraded", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="api", reason="CappedAtMax", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="api", reason="CappedAtMax", severity="warning", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_capped{namespace="shop", horizontalpodautoscaler="api", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_capacity_short{namespace="shop", horizontalpodautoscaler="api", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="queue", reason="Flapping", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_flapping{namespace="shop", horizontalpodautoscaler="queue", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="cache", reason="HeldByMemory", pod="b"}
        values: _x11 1x28 stale
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="cache", reason="HeldByMemory", severity="warning", pod="b"}
        values: _x11 1x28 stale
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 9m30s
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="api"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 14m30s
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="api"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
          - { labels: '{alertname="HpaCapped", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFlapping", horizontalpodautoscaler="queue"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 21m
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
          - { labels: '{alertname="HpaCapped", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFlapping", horizontalpodautoscaler="queue"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 59m30s
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
          - { labels: '{alertname="HpaCapped", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFlapping", horizontalpodautoscaler="queue"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
          - { labels: '{alertname="HpaCapped", horizontalpodautoscaler="api"}', value: 1 }
          - { labels: '{alertname="HpaFlapping", horizontalpodautoscaler="queue"}', value: 1 }
          - { labels: '{alertname="HpaDegraded", horizontalpodautoscaler="cache"}', value: 1 }
    alert_rule_test:
      - alertname: HpaFailing
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, horizontalpodautoscaler: web }
            exp_annotations:
              summary: HPA shop/web cannot follow its load.
              description: "The root cause is MissingRequest. Give every container a request for the metric's resource. Runbook: docs/reasons/MissingRequest.md - For the evidence and the patch, run: hpa-health explain web -n shop"
              runbook_url: docs/metrics-and-alerts.md#hpafailing

  - name: stale caches hold an alert for three minutes and no longer
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing"}
        values: 1x40 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MissingRequest"}
        values: 1x40 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Unknown"}
        values: _x41 1x20
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="InputUnreadable"}
        values: _x41 1x20
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 23m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 23m30s
        exp_samples: []

  - name: a deleted HPA never fires, and its firing alert resolves at once
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="pending", state="Failing"}
        values: 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="pending", reason="TargetNotFound"}
        values: 1x28 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="firing", state="Failing"}
        values: 1x31 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="firing", reason="TargetNotFound"}
        values: 1x31 stale
      - series: hpa_health_all_reported{scope="*", namespace="hpa-health"}
        values: 1x40
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="firing"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 16m
        exp_samples: []

  - name: an HPA that waits for its verdict, or whose own operator is silent, is not taken for deleted
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="deleted", state="Failing"}
        values: 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="deleted", reason="TargetNotFound"}
        values: 1x28 stale
      - series: hpa_health_all_reported{scope="shop", namespace="hpa-health"}
        values: 1x40
      - series: hpa_health_state{namespace="docs", horizontalpodautoscaler="awaited", state="Failing"}
        values: 1x27 stale _x3 1x10
      - series: hpa_health_reason{namespace="docs", horizontalpodautoscaler="awaited", reason="TargetNotFound"}
        values: 1x27 stale _x3 1x10
      - series: hpa_health_all_reported{scope="docs", namespace="hpa-health"}
        values: 1x27 0x3 1x10
      - series: hpa_health_state{namespace="mail", horizontalpodautoscaler="handed-over", state="Failing"}
        values: 1x27 stale _x3 1x10
      - series: hpa_health_reason{namespace="mail", horizontalpodautoscaler="handed-over", reason="TargetNotFound"}
        values: 1x27 stale _x3 1x10
      - series: hpa_health_all_reported{scope="mail", namespace="hpa-health"}
        values: 1x27 stale _x3 1x10
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="unreadable", state="Failing"}
        values: 1x27 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="unreadable", reason="TargetNotFound"}
        values: 1x27 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="unreadable", reason="InputUnreadable"}
        values: _x28 1x10
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="awaited"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="handed-over"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="unreadable"}', value: 1 }

  - name: a fault that heals just before its time is up never fires
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing"}
        values: 1x28 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="NoReadyPods"}
        values: 1x28 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Healthy"}
        values: _x29 1x20
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="OnTarget"}
        values: _x29 1x20
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 16m
        exp_samples: []

  - name: the page follows the gauge, whatever the counts say
    interval: 30s
    input_series:
      - series: hpa_health_capacity_short{namespace="shop", horizontalpodautoscaler="losing-pods"}
        values: 1x24
      - series: hpa_health_needed_replicas{namespace="shop", horizontalpodautoscaler="losing-pods"}
        values: 7x4 6 7x4 _ 7x4 6 7x6
      - series: hpa_health_ready_replicas{namespace="shop", horizontalpodautoscaler="losing-pods"}
        values: 5x24
      - series: hpa_health_capacity_short{namespace="shop", horizontalpodautoscaler="none-ready"}
        values: 1x24
      - series: hpa_health_capacity_short{namespace="shop", horizontalpodautoscaler="idle-jvm"}
        values: 0x24
      - series: hpa_health_needed_replicas{namespace="shop", horizontalpodautoscaler="idle-jvm"}
        values: 8x24
      - series: hpa_health_ready_replicas{namespace="shop", horizontalpodautoscaler="idle-jvm"}
        values: 6x24
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="idle-jvm", reason="CappedAtMax", severity="warning"}
        values: 1x24
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="losing-pods"}', value: 1 }
          - { labels: '{alertname="HpaCapacityShort", horizontalpodautoscaler="none-ready"}', value: 1 }

  - name: clusters are kept apart
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing", cluster="east"}
        values: 1x40
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MissingRequest", cluster="east"}
        values: 1x40
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing", cluster="west"}
        values: 1x40
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIUnavailable", cluster="west"}
        values: 1x40
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIUnavailable", severity="critical", cluster="west"}
        values: 1x40
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web", cluster="east"}', value: 1 }
          - { labels: '{alertname="HpaMetricsAPIDown", cluster="west"}', value: 1 }
    alert_rule_test:
      - alertname: HpaFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: shop, horizontalpodautoscaler: web, cluster: east }
            exp_annotations:
              summary: HPA shop/web in cluster east cannot follow its load.
              description: "The root cause is MissingRequest. Give every container a request for the metric's resource. Runbook: docs/reasons/MissingRequest.md - For the evidence and the patch, run: hpa-health explain web -n shop"
              runbook_url: docs/metrics-and-alerts.md#hpafailing

  - name: a metrics outage is one alert, through a hand-over
    interval: 30s
    input_series:
      - series: hpa_health_metrics_api_available{group="metrics.k8s.io", pod="a"}
        values: 0x3 stale
      - series: hpa_health_metrics_api_dependents{group="metrics.k8s.io", pod="a"}
        values: 2x3 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing", pod="a"}
        values: 1x3 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIUnavailable", pod="a"}
        values: 1x3 stale
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIUnavailable", severity="critical", pod="a"}
        values: 1x3 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="api", state="Degraded", pod="a"}
        values: 1x3 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="api", reason="MetricsAPIUnavailable", pod="a"}
        values: 1x3 stale
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="api", reason="MetricsAPIUnavailable", severity="warning", pod="a"}
        values: 1x3 stale
      - series: hpa_health_capped{namespace="shop", horizontalpodautoscaler="api", pod="a"}
        values: 1x3 stale
      - series: hpa_health_metrics_api_available{group="metrics.k8s.io", pod="b"}
        values: _x7 0x130
      - series: hpa_health_metrics_api_dependents{group="metrics.k8s.io", pod="b"}
        values: _x7 2x130
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing", pod="b"}
        values: _x7 1x130
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIUnavailable", pod="b"}
        values: _x7 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIUnavailable", severity="critical", pod="b"}
        values: _x7 1x130
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="api", state="Degraded", pod="b"}
        values: _x7 1x130
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="api", reason="MetricsAPIUnavailable", pod="b"}
        values: _x7 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="api", reason="MetricsAPIUnavailable", severity="warning", pod="b"}
        values: _x7 1x130
      - series: hpa_health_capped{namespace="shop", horizontalpodautoscaler="api", pod="b"}
        values: _x7 1x130
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 4m30s
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="HpaMetricsAPIDown"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="HpaMetricsAPIDown"}', value: 1 }
    alert_rule_test:
      - alertname: HpaMetricsAPIDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A metrics API that HPAs depend on is absent, unavailable or refuses them all.
              description: "metrics.k8s.io is down, and 2 HPAs use it. 2 HPAs report MetricsAPIUnavailable. Run: kubectl get hpahealth --all-namespaces"
              runbook_url: docs/metrics-and-alerts.md#hpametricsapidown

  - name: a refusal is one alert where it hits every HPA of an API, and the HPA's own where it does not
    interval: 30s
    input_series:
      - series: hpa_health_metrics_api_available{group="metrics.k8s.io"}
        values: 0x140
      - series: hpa_health_metrics_api_dependents{group="metrics.k8s.io"}
        values: 2x140
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing"}
        values: 1x140
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIForbidden"}
        values: 1x140
      - series: hpa_health_refused_with_all{namespace="shop", horizontalpodautoscaler="web"}
        values: 1x140
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="api", reason="HeldByMemory"}
        values: 1x140
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="api", reason="MetricsAPIForbidden", severity="warning"}
        values: 1x140
      - series: hpa_health_refused_with_all{namespace="shop", horizontalpodautoscaler="api"}
        values: 1x140
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="queue", state="Failing"}
        values: 1x140
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="queue", reason="MetricsAPIForbidden"}
        values: 1x140
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="HpaMetricsAPIDown"}', value: 1 }
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="queue"}', value: 1 }

  - name: an absent metrics API counts only once an HPA uses it
    interval: 30s
    input_series:
      - series: hpa_health_metrics_api_available{group="external.metrics.k8s.io"}
        values: 0x40
      - series: hpa_health_metrics_api_dependents{group="external.metrics.k8s.io"}
        values: 0x19 1x20
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 14m30s
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaMetricsAPIDown"}', value: 1 }

  - name: a stalled controller is one alert, through a hand-over
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Unknown", pod="a"}
        values: 1x3 stale
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="ControllerStalled", pod="a"}
        values: 1x3 stale
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="ControllerStalled", severity="critical", pod="a"}
        values: 1x3 stale
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Unknown", pod="b"}
        values: _x7 1x40
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="ControllerStalled", pod="b"}
        values: _x7 1x40
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="ControllerStalled", severity="critical", pod="b"}
        values: _x7 1x40
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="api", state="Unknown", pod="b"}
        values: _x7 1x40
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="api", reason="ControllerStalled", pod="b"}
        values: _x7 1x40
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="api", reason="ControllerStalled", severity="critical", pod="b"}
        values: _x7 1x40
      - series: hpa_health_flapping{namespace="shop", horizontalpodautoscaler="api", pod="b"}
        values: _x7 1x40
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 4m30s
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="HpaControllerStalled"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="HpaControllerStalled"}', value: 1 }

  - name: a fault that is a warning and critical in turn, for ten minutes each, still alerts
    interval: 1m
    input_series:
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="NoReadyPods"}
        values: 1x79
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Degraded"}
        values: 1x9 stale _x9 1x9 stale _x9 1x9 stale _x9 1x9 stale _x9
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="NoReadyPods", severity="warning"}
        values: 1x9 stale _x9 1x9 stale _x9 1x9 stale _x9 1x9 stale _x9
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing"}
        values: _x10 1x9 stale _x9 1x9 stale _x9 1x9 stale _x9 1x9 stale
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="NoReadyPods", severity="critical"}
        values: _x10 1x9 stale _x9 1x9 stale _x9 1x9 stale _x9 1x9 stale
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 61m
        exp_samples:
          - { labels: '{alertname="HpaDegraded", horizontalpodautoscaler="web"}', value: 1 }

  - name: a failing HPA does not also report its lesser findings
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Failing"}
        values: 1x130
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="PodsUnschedulable"}
        values: 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="PodsUnschedulable", severity="critical"}
        values: 1x130
      - series: hpa_health_capped{namespace="shop", horizontalpodautoscaler="web"}
        values: 1x130
      - series: hpa_health_flapping{namespace="shop", horizontalpodautoscaler="web"}
        values: 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="SidecarSkew", severity="warning"}
        values: 1x130
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 65m
        exp_samples:
          - { labels: '{alertname="HpaFailing", horizontalpodautoscaler="web"}', value: 1 }

  - name: info findings, and a shortfall without a fault, fire nothing
    interval: 30s
    input_series:
      - series: hpa_health_state{namespace="shop", horizontalpodautoscaler="web", state="Healthy"}
        values: 1x130
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="web", reason="ScalingUp"}
        values: 1x130
      - series: hpa_health_needed_replicas{namespace="shop", horizontalpodautoscaler="web"}
        values: 9x130
      - series: hpa_health_ready_replicas{namespace="shop", horizontalpodautoscaler="web"}
        values: 3x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="CappedAtMax", severity="info"}
        values: 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="ControllerStalled", severity="info"}
        values: 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="MetricsAPIMissing", severity="info"}
        values: 1x130
      - series: hpa_health_finding{namespace="shop", horizontalpodautoscaler="web", reason="SidecarSkew", severity="info"}
        values: 1x130
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 65m
        exp_samples: []

  - name: an operator that was never scraped is down
    interval: 30s
    input_series:
      - series: up
        values: 1x20
    promql_expr_test:
      - expr: &operator-alerts group by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 4m30s
        exp_samples: []
      - expr: *operator-alerts
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="HpaHealthOperatorDown"}', value: 1 }

  - name: the operator is down where it vanished, stopped evaluating or never led, and not for a hand-over
    interval: 30s
    input_series:
      - series: hpa_health_leader{cluster="vanished"}
        values: 1x10 stale
      - series: hpa_health_last_evaluation_timestamp_seconds{cluster="vanished"}
        values: 0+30x10 stale
      - series: hpa_health_leader{cluster="stale"}
        values: 1x40
      - series: hpa_health_last_evaluation_timestamp_seconds{cluster="stale"}
        values: 0+30x10 300x30
      - series: hpa_health_leader{cluster="leaderless"}
        values: 0x40
      - series: hpa_health_leader{cluster="well", pod="a"}
        values: 1x10 stale
      - series: hpa_health_last_evaluation_timestamp_seconds{cluster="well", pod="a"}
        values: 0+30x10 stale
      - series: hpa_health_leader{cluster="well", pod="b"}
        values: 0x13 1x26
      - series: hpa_health_last_evaluation_timestamp_seconds{cluster="well", pod="b"}
        values: _x14 420+30x26
    promql_expr_test:
      - expr: *operator-alerts
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="HpaHealthOperatorDown", cluster="leaderless"}', value: 1 }
      - expr: *operator-alerts
        eval_time: 10m30s
        exp_samples:
          - { labels: '{alertname="HpaHealthOperatorDown", cluster="leaderless"}', value: 1 }
          - { labels: '{alertname="HpaHealthOperatorDown", cluster="vanished"}', value: 1 }
      - expr: *operator-alerts
        eval_time: 13m
        exp_samples:
          - { labels: '{alertname="HpaHealthOperatorDown", cluster="leaderless"}', value: 1 }
          - { labels: '{alertname="HpaHealthOperatorDown", cluster="vanished"}', value: 1 }
          - { labels: '{alertname="HpaHealthOperatorDown", cluster="stale"}', value: 1 }

  - name: the review's alerts fire for a risk, a change that hurt and two missed nights, and not for a sound or an unreviewed HPA
    interval: 5m
    input_series:
      - series: hpa_health_reason{namespace="shop", horizontalpodautoscaler="unreviewed", reason="OnTarget"}
        values: 1x660
      - series: hpa_health_review_at_risk{namespace="shop", horizontalpodautoscaler="risky"}
        values: 1x10 0x650
      - series: hpa_health_review_change_hurt{namespace="shop", horizontalpodautoscaler="hurt"}
        values: 1x10 0x650
      - series: hpa_health_review_at_risk{namespace="shop", horizontalpodautoscaler="sound"}
        values: 0x660
      - series: hpa_health_review_timestamp_seconds{namespace="shop", horizontalpodautoscaler="sound"}
        values: 0x575 172800x84
      - series: hpa_health_review_timestamp_seconds{namespace="shop", horizontalpodautoscaler="forgotten"}
        values: 0x660
    promql_expr_test:
      - expr: *hpa-alerts
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="HpaAtRisk", horizontalpodautoscaler="risky"}', value: 1 }
          - { labels: '{alertname="HpaChangeHurt", horizontalpodautoscaler="hurt"}', value: 1 }
      - expr: *hpa-alerts
        eval_time: 53h
        exp_samples: []
      - expr: *hpa-alerts
        eval_time: 54h30m
        exp_samples:
          - { labels: '{alertname="HpaReviewStale", horizontalpodautoscaler="forgotten"}', value: 1 }
