# A plain Prometheus rule file, and the one source of the alerts. docs/metrics-and-alerts.md explains them.
#
# Two habits keep a timer running. An alert has no label but its cluster and its HPA, so neither the reason nor the
# operator's pod is part of its identity. And the last line of an expression keeps the alert as it is while the
# operator says nothing, as it does during a hand-over.
groups:
  - name: hpa-health
    rules:
      - record: hpa:hpa_health_reporting_gap:max3m
        expr: |
          max by (cluster, namespace, horizontalpodautoscaler) (max_over_time(hpa_health_reason{reason!="InputUnreadable"}[3m]))
          unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}

      - record: cluster:hpa_health_reporting_gap:max3m
        expr: |
          max by (cluster) (hpa:hpa_health_reporting_gap:max3m)
          unless on (cluster) hpa_health_reason{reason!="InputUnreadable"}

      - record: hpa:hpa_health_cluster_wide_cause:max
        expr: |
          max by (cluster, namespace, horizontalpodautoscaler) (
            hpa_health_reason{reason=~"MetricsAPIMissing|MetricsAPIUnavailable|ControllerStalled"}
            or hpa_health_reason{reason="MetricsAPIForbidden"} and ignoring (reason) hpa_health_refused_with_all
          )

      # The findings stand in for the gauge where the operator may not read APIServices.
      - alert: HpaMetricsAPIDown
        expr: |
          max by (cluster) (
            (hpa_health_metrics_api_dependents > 0 and hpa_health_metrics_api_available == 0)
            or hpa_health_finding{reason=~"MetricsAPIMissing|MetricsAPIUnavailable", severity!="info"}
          )
          or max by (cluster) (ALERTS{alertname="HpaMetricsAPIDown"}) and on (cluster) cluster:hpa_health_reporting_gap:max3m
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A metrics API that HPAs depend on is absent, unavailable or refuses them all.
          description: >-
            {{ range printf "sort_desc(max by (group) (hpa_health_metrics_api_dependents{cluster=%q} > 0
            and hpa_health_metrics_api_available == 0))" $labels.cluster | query -}}
            {{ .Labels.group }} is down, and {{ .Value }} HPAs use it. {{ end -}}
            {{ range printf "sort_desc(count by (reason) (hpa_health_finding{cluster=%q,
            reason=~'MetricsAPIMissing|MetricsAPIUnavailable'}))" $labels.cluster | query -}}
            {{ .Value }} HPAs report {{ .Labels.reason }}. {{ end -}}
            {{ range printf "count(hpa_health_refused_with_all{cluster=%q})" $labels.cluster | query -}}
            {{ .Value }} HPAs report MetricsAPIForbidden. {{ end -}}
            Run: kubectl get hpahealth --all-namespaces
          runbook_url: docs/metrics-and-alerts.md#hpametricsapidown

      - alert: HpaControllerStalled
        expr: |
          count by (cluster) (hpa_health_finding{reason="ControllerStalled", severity!="info"})
          or max by (cluster) (ALERTS{alertname="HpaControllerStalled"}) and on (cluster) cluster:hpa_health_reporting_gap:max3m
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The HPA controller is not syncing.
          description: >-
            HPAs report ControllerStalled: nothing syncs them, so their replicas stay as they are whatever the load.
            Look at kube-controller-manager.
          runbook_url: docs/metrics-and-alerts.md#hpacontrollerstalled

      # absent() cannot name a cluster, so the first half remembers for a day which clusters had an operator.
      - alert: HpaHealthOperatorDown
        expr: |
          (
            group by (cluster) (max_over_time(hpa_health_leader[1d]))
            unless on (cluster) (time() - hpa_health_last_evaluation_timestamp_seconds < 180)
          )
          or absent_over_time(hpa_health_leader[1d])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: hpa-health is not diagnosing HPAs.
          description: >-
            No copy of hpa-health is scraped, holds the Lease and has fresh data from the API server. Its other alerts
            cannot fire, and stored HpaHealth statuses may be out of date.
          runbook_url: docs/metrics-and-alerts.md#hpahealthoperatordown

      # The comparison of two gauges is for an operator that is too old to export hpa_health_capacity_short.
      - alert: HpaCapacityShort
        expr: |
          (
            max by (cluster, namespace, horizontalpodautoscaler) (
              hpa_health_capacity_short == 1
              or (
                hpa_health_needed_replicas > 1.2 * hpa_health_ready_replicas
                and on (cluster, namespace, horizontalpodautoscaler) hpa_health_finding{severity=~"critical|warning"}
                unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_capacity_short
              )
            )
            unless hpa:hpa_health_cluster_wide_cause:max
          )
          or hpa:hpa_health_reporting_gap:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaCapacityShort"}
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} has too few Ready pods for its load.
          description: &root-cause >-
            {{ $series := printf "hpa_health_reason{cluster=%q, namespace=%q, horizontalpodautoscaler=%q,
            reason!='InputUnreadable'}" $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}}
            {{ with printf "%s or on () last_over_time(%s[3m])" $series $series | query -}}
            The root cause is {{ . | first | label "reason" }}. {{ end -}}
            For the evidence and the fix, run:
            kubectl describe hpahealth -n {{ $labels.namespace }} {{ $labels.horizontalpodautoscaler }}
          runbook_url: docs/metrics-and-alerts.md#hpacapacityshort

      - alert: HpaFailing
        expr: |
          (
            max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_state{state="Failing"} == 1)
            unless hpa:hpa_health_cluster_wide_cause:max
          )
          or hpa:hpa_health_reporting_gap:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaFailing"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} cannot follow its load.
          description: *root-cause
          runbook_url: docs/metrics-and-alerts.md#hpafailing

      # The rules of a group run in order, so this sees HpaFailing in the same round in which it fires.
      - record: hpa:hpa_health_alerted_elsewhere:max
        expr: |
          hpa:hpa_health_cluster_wide_cause:max
          or max by (cluster, namespace, horizontalpodautoscaler) (ALERTS{alertname="HpaFailing", alertstate="firing"})

      - alert: HpaCapped
        expr: |
          (
            max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_capped == 1)
            unless hpa:hpa_health_alerted_elsewhere:max
          )
          or hpa:hpa_health_reporting_gap:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaCapped"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} needs more than its maxReplicas.
          description: *root-cause
          runbook_url: docs/metrics-and-alerts.md#hpacapped

      - alert: HpaFlapping
        expr: |
          (
            max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_flapping == 1)
            unless hpa:hpa_health_alerted_elsewhere:max
          )
          or hpa:hpa_health_reporting_gap:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaFlapping"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} keeps scaling up and down.
          description: *root-cause
          runbook_url: docs/metrics-and-alerts.md#hpaflapping

      - alert: HpaDegraded
        expr: |
          (
            max by (cluster, namespace, horizontalpodautoscaler) (
              hpa_health_finding{severity="warning", reason!~"CappedAtMax|Flapping|MetricsAPIMissing|MetricsAPIUnavailable"}
              unless (hpa_health_finding{reason="MetricsAPIForbidden"} and ignoring (reason, severity) hpa_health_refused_with_all)
            )
            unless hpa:hpa_health_alerted_elsewhere:max
          )
          or hpa:hpa_health_reporting_gap:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaDegraded"}
        for: 1h
        labels:
          severity: info
        annotations:
          summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }} scales, but not as it should.
          description: *root-cause
          runbook_url: docs/metrics-and-alerts.md#hpadegraded
