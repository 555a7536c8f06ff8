# Generated from config/chart by `make generate`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hpa-health
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
spec:
  groups:
  - name: hpa-health
    rules:
    - expr: |
        max by (cluster, namespace, horizontalpodautoscaler) (
          max_over_time(hpa_health_reason{reason!="InputUnreadable"}[3m])
          and on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason
          or (
            max_over_time(hpa_health_reason{reason!="InputUnreadable"}[3m])
            unless on (cluster) hpa_health_all_reported{scope="*"} == 1
            unless on (cluster, namespace) label_replace(hpa_health_all_reported == 1, "namespace", "$1", "scope", "(.+)")
          )
        )
      record: hpa:hpa_health_expected:max3m
    - expr: |
        topk by (cluster, namespace, horizontalpodautoscaler) (1, max by (cluster, namespace, horizontalpodautoscaler, team) (label_replace(hpa_health_labels, "team", "$1", "label_team", "(.+)")))
        or on (cluster, namespace, horizontalpodautoscaler) max by (cluster, namespace, horizontalpodautoscaler, team) (hpa:hpa_health_labels:max) and on (cluster, namespace, horizontalpodautoscaler) hpa:hpa_health_expected:max3m unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
      record: hpa:hpa_health_labels:max
    - expr: |
        max by (cluster, namespace, horizontalpodautoscaler) (
          hpa_health_reason{reason=~"MetricsAPIMissing|MetricsAPIUnavailable|ControllerStalled"}
          or hpa_health_reason{reason="MetricsAPIForbidden"} and ignoring (reason) hpa_health_refused_with_all
        )
      record: hpa:hpa_health_cluster_wide_cause:max
    - alert: HpaMetricsAPIDown
      annotations:
        description: '{{ range printf "sort_desc(max by (group) (hpa_health_metrics_api_dependents{cluster=%q}
          > 0 and hpa_health_metrics_api_available == 0))" $labels.cluster | query -}}
          {{ .Labels.group }} is down, and {{ .Value }} HPAs use it. {{ end -}} {{ range
          printf "sort_desc(count by (reason) (hpa_health_finding{cluster=%q, reason=~''MetricsAPIMissing|MetricsAPIUnavailable''}))"
          $labels.cluster | query -}} {{ .Value }} HPAs report {{ .Labels.reason }}.
          {{ end -}} {{ range printf "count(hpa_health_refused_with_all{cluster=%q})"
          $labels.cluster | query -}} {{ .Value }} HPAs report MetricsAPIForbidden.
          {{ end -}} Run: kubectl get hpahealth --all-namespaces'
        runbook_url: docs/metrics-and-alerts.md#hpametricsapidown
        summary: A metrics API that HPAs depend on{{ with or $labels.cluster $externalLabels.cluster
          }} in cluster {{ . }}{{ end }} is absent, unavailable or refuses them all.
      expr: |
        max by (cluster) (
          (hpa_health_metrics_api_dependents > 0 and hpa_health_metrics_api_available == 0)
          or hpa_health_finding{reason=~"MetricsAPIMissing|MetricsAPIUnavailable", severity!="info"}
        )
        or max by (cluster) (ALERTS{alertname="HpaMetricsAPIDown"}) and on (cluster) hpa:hpa_health_expected:max3m
        unless on (cluster) hpa_health_reason{reason!="InputUnreadable"}
      for: 5m
      labels:
        severity: critical
    - alert: HpaControllerStalled
      annotations:
        description: 'HPAs report ControllerStalled: nothing syncs them, so their replicas
          stay as they are whatever the load. Look at kube-controller-manager.'
        runbook_url: docs/metrics-and-alerts.md#hpacontrollerstalled
        summary: The HPA controller{{ with or $labels.cluster $externalLabels.cluster
          }} in cluster {{ . }}{{ end }} is not syncing.
      expr: |
        count by (cluster) (hpa_health_finding{reason="ControllerStalled", severity!="info"})
        or max by (cluster) (ALERTS{alertname="HpaControllerStalled"}) and on (cluster) hpa:hpa_health_expected:max3m
        unless on (cluster) hpa_health_reason{reason!="InputUnreadable"}
      for: 5m
      labels:
        severity: critical
    - alert: HpaHealthOperatorDown
      annotations:
        description: No copy of hpa-health is scraped, holds the Lease and has fresh
          data from the API server. Its other alerts cannot fire, and stored HpaHealth
          statuses may be out of date.
        runbook_url: docs/metrics-and-alerts.md#hpahealthoperatordown
        summary: hpa-health is not diagnosing HPAs{{ with or $labels.cluster $externalLabels.cluster
          }} in cluster {{ . }}{{ end }}.
      expr: |
        (
          group by (cluster) (max_over_time(hpa_health_leader[1d]))
          unless on (cluster) (time() - hpa_health_last_evaluation_timestamp_seconds < 180)
        )
        or absent_over_time(hpa_health_leader[1d])
      for: 5m
      labels:
        severity: warning
    - alert: HpaCapacityShort
      annotations:
        description: '{{ $hpa := printf "cluster=%q, namespace=%q, horizontalpodautoscaler=%q"
          $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}} {{ $series
          := printf "hpa_health_reason{%s, reason!=''InputUnreadable''}" $hpa -}} {{
          $reason := "" -}} {{ with printf "%s or on () last_over_time(%s[3m])" $series
          $series | query -}} {{ $reason = . | first | label "reason" -}} The root cause
          is {{ $reason }}. {{ end -}} {{ with printf "hpa_health_ready_replicas{%s}"
          $hpa | query }}Ready {{ . | first | value -}} {{ with printf "hpa_health_needed_replicas{%s}"
          $hpa | query }}, needed {{ . | first | value }}{{ end -}} {{ with printf "hpa_health_max_replicas{%s}"
          $hpa | query }}, max {{ . | first | value }}{{ end }}. {{ end -}} {{ $advice
          := "" -}} {{ if eq $reason "TargetNotFound" }}{{ $advice = "Correct scaleTargetRef,
          or create the target." }}{{ end -}} {{ if eq $reason "TargetNotScalable" }}{{
          $advice = "Point the HPA at a kind that has a scale subresource with a selector."
          }}{{ end -}} {{ if eq $reason "ConflictingAutoscalers" }}{{ $advice = "Keep
          one HPA for these pods." }}{{ end -}} {{ if eq $reason "ScaleWriteRejected"
          }}{{ $advice = "Find the webhook or policy that refuses the controller''s
          write, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricsAPIForbidden"
          }}{{ $advice = "Let the HPA controller read that metrics API." }}{{ end -}}
          {{ if eq $reason "PodCreationRefused" }}{{ $advice = "Raise the quota or satisfy
          the admission rule; a higher maxReplicas will not help." }}{{ end -}} {{ if
          eq $reason "PodsUnschedulable" }}{{ $advice = "Add nodes or relax the pods''
          constraints; a higher maxReplicas will not help." }}{{ end -}} {{ if eq $reason
          "PodsRestarting" }}{{ $advice = "Find what kills the pods: memory, a probe,
          a crash or an eviction. Roll back if they are a new release." }}{{ end -}}
          {{ if eq $reason "NoReadyPods" }}{{ $advice = "Find why the new pods do not
          start, and roll back if they are a new release." }}{{ end -}} {{ if eq $reason
          "HeldByNonServingPods" }}{{ $advice = "Delete or repair the pods that do not
          serve." }}{{ end -}} {{ if eq $reason "ForeignPods" }}{{ $advice = "Change
          the labels of the other workload''s pods, or delete them if they have finished."
          }}{{ end -}} {{ if eq $reason "MissingRequest" }}{{ $advice = "Give every
          container a request for the metric''s resource." }}{{ end -}} {{ if eq $reason
          "ZeroRequest" }}{{ $advice = "Give the pods a request above zero." }}{{ end
          -}} {{ if eq $reason "ContainerNotFound" }}{{ $advice = "Correct the container''s
          name in the metric." }}{{ end -}} {{ if eq $reason "PodMetricsMissing" }}{{
          $advice = "Find why the metrics server has no sample of those pods." }}{{
          end -}} {{ if eq $reason "ScalerFailing" }}{{ $advice = "Repair the ScaledObject''s
          trigger, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricNotFound"
          }}{{ $advice = "Correct the metric''s name or selector, or the adapter''s
          rule for it." }}{{ end -}} {{ if eq $reason "MetricFetchFailed" }}{{ $advice
          = "Read the controller''s error, and the adapter''s log." }}{{ end -}} {{
          if eq $reason "ImplausibleTarget" }}{{ $advice = "Correct the unit of the
          target." }}{{ end -}} {{ if eq $reason "ImplausibleReading" }}{{ $advice =
          "Find the pod or the query that gives the absurd reading." }}{{ end -}} {{
          if eq $reason "ReplicasOverwritten" }}{{ $advice = "Stop the other tool from
          setting the replicas." }}{{ end -}} {{ if eq $reason "ScaleUpBlocked" }}{{
          $advice = "Let behavior.scaleUp add pods faster." }}{{ end -}} {{ if eq $reason
          "HeldByMemory" }}{{ $advice = "Raise the memory request, or stop scaling on
          memory." }}{{ end -}} {{ if eq $reason "SidecarSkew" }}{{ $advice = "Scale
          on the main container, with a ContainerResource metric." }}{{ end -}} {{ if
          eq $reason "ScalerRefused" }}{{ $advice = "Fix what KEDA objects to in the
          ScaledObject, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason
          "ScalerOutOfSync" }}{{ $advice = "Read in the log of KEDA''s operator why
          the HPA does not follow its ScaledObject." }}{{ end -}} {{ if eq $reason "StuckAtZero"
          }}{{ $advice = "Scale the target to one replica, and read the log of KEDA''s
          operator." }}{{ end -}} {{ if eq $reason "ExtraPodsCounted" }}{{ $advice =
          "Take the extra pods out of the count; the HpaHealth names them." }}{{ end
          -}} {{ if eq $reason "ResizePending" }}{{ $advice = "Make room on the nodes,
          or replace the pods so that they get their new requests." }}{{ end -}} {{
          if eq $reason "ThrottledNotScaling" }}{{ $advice = "Scale on the cpu of the
          container that is at its limit, or raise that limit." }}{{ end -}} {{ if eq
          $reason "CooldownTooShort" }}{{ $advice = "Raise the ScaledObject''s cooldownPeriod
          above the time that a pod takes to start." }}{{ end -}} {{ if eq $reason "UnevenLoad"
          }}{{ $advice = "Spread the load; more replicas will not relieve the busy pods."
          }}{{ end -}} {{ if eq $reason "Overshoot" }}{{ $advice = "Keep start-up usage
          out of the metric, or slow the scale-up." }}{{ end -}} {{ if eq $reason "CappedAtMax"
          }}{{ $advice = "Raise maxReplicas if more pods lower the reading; explain
          says whether they do." }}{{ end -}} {{ if eq $reason "ThresholdUnreachable"
          }}{{ $advice = "Lower the target, or raise the CPU limit." }}{{ end -}} {{
          if eq $reason "Flapping" }}{{ $advice = "Lengthen the stabilization window."
          }}{{ end -}} {{ with $advice }}{{ . }} Runbook: docs/reasons/{{ $reason }}.md
          - {{ end -}} For the evidence and the patch, run: hpa-health explain {{ $labels.horizontalpodautoscaler
          }} -n {{ $labels.namespace }}'
        runbook_url: docs/metrics-and-alerts.md#hpacapacityshort
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} has too few Ready pods for its load.
      expr: |
        ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_capacity_short == 1)
          unless hpa:hpa_health_cluster_wide_cause:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaCapacityShort"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_capacity_short == 1)
          unless hpa:hpa_health_cluster_wide_cause:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaCapacityShort"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 10m
      labels:
        severity: critical
    - alert: HpaFailing
      annotations:
        description: '{{ $hpa := printf "cluster=%q, namespace=%q, horizontalpodautoscaler=%q"
          $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}} {{ $series
          := printf "hpa_health_reason{%s, reason!=''InputUnreadable''}" $hpa -}} {{
          $reason := "" -}} {{ with printf "%s or on () last_over_time(%s[3m])" $series
          $series | query -}} {{ $reason = . | first | label "reason" -}} The root cause
          is {{ $reason }}. {{ end -}} {{ with printf "hpa_health_ready_replicas{%s}"
          $hpa | query }}Ready {{ . | first | value -}} {{ with printf "hpa_health_needed_replicas{%s}"
          $hpa | query }}, needed {{ . | first | value }}{{ end -}} {{ with printf "hpa_health_max_replicas{%s}"
          $hpa | query }}, max {{ . | first | value }}{{ end }}. {{ end -}} {{ $advice
          := "" -}} {{ if eq $reason "TargetNotFound" }}{{ $advice = "Correct scaleTargetRef,
          or create the target." }}{{ end -}} {{ if eq $reason "TargetNotScalable" }}{{
          $advice = "Point the HPA at a kind that has a scale subresource with a selector."
          }}{{ end -}} {{ if eq $reason "ConflictingAutoscalers" }}{{ $advice = "Keep
          one HPA for these pods." }}{{ end -}} {{ if eq $reason "ScaleWriteRejected"
          }}{{ $advice = "Find the webhook or policy that refuses the controller''s
          write, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricsAPIForbidden"
          }}{{ $advice = "Let the HPA controller read that metrics API." }}{{ end -}}
          {{ if eq $reason "PodCreationRefused" }}{{ $advice = "Raise the quota or satisfy
          the admission rule; a higher maxReplicas will not help." }}{{ end -}} {{ if
          eq $reason "PodsUnschedulable" }}{{ $advice = "Add nodes or relax the pods''
          constraints; a higher maxReplicas will not help." }}{{ end -}} {{ if eq $reason
          "PodsRestarting" }}{{ $advice = "Find what kills the pods: memory, a probe,
          a crash or an eviction. Roll back if they are a new release." }}{{ end -}}
          {{ if eq $reason "NoReadyPods" }}{{ $advice = "Find why the new pods do not
          start, and roll back if they are a new release." }}{{ end -}} {{ if eq $reason
          "HeldByNonServingPods" }}{{ $advice = "Delete or repair the pods that do not
          serve." }}{{ end -}} {{ if eq $reason "ForeignPods" }}{{ $advice = "Change
          the labels of the other workload''s pods, or delete them if they have finished."
          }}{{ end -}} {{ if eq $reason "MissingRequest" }}{{ $advice = "Give every
          container a request for the metric''s resource." }}{{ end -}} {{ if eq $reason
          "ZeroRequest" }}{{ $advice = "Give the pods a request above zero." }}{{ end
          -}} {{ if eq $reason "ContainerNotFound" }}{{ $advice = "Correct the container''s
          name in the metric." }}{{ end -}} {{ if eq $reason "PodMetricsMissing" }}{{
          $advice = "Find why the metrics server has no sample of those pods." }}{{
          end -}} {{ if eq $reason "ScalerFailing" }}{{ $advice = "Repair the ScaledObject''s
          trigger, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricNotFound"
          }}{{ $advice = "Correct the metric''s name or selector, or the adapter''s
          rule for it." }}{{ end -}} {{ if eq $reason "MetricFetchFailed" }}{{ $advice
          = "Read the controller''s error, and the adapter''s log." }}{{ end -}} {{
          if eq $reason "ImplausibleTarget" }}{{ $advice = "Correct the unit of the
          target." }}{{ end -}} {{ if eq $reason "ImplausibleReading" }}{{ $advice =
          "Find the pod or the query that gives the absurd reading." }}{{ end -}} {{
          if eq $reason "ReplicasOverwritten" }}{{ $advice = "Stop the other tool from
          setting the replicas." }}{{ end -}} {{ if eq $reason "ScaleUpBlocked" }}{{
          $advice = "Let behavior.scaleUp add pods faster." }}{{ end -}} {{ if eq $reason
          "HeldByMemory" }}{{ $advice = "Raise the memory request, or stop scaling on
          memory." }}{{ end -}} {{ if eq $reason "SidecarSkew" }}{{ $advice = "Scale
          on the main container, with a ContainerResource metric." }}{{ end -}} {{ if
          eq $reason "ScalerRefused" }}{{ $advice = "Fix what KEDA objects to in the
          ScaledObject, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason
          "ScalerOutOfSync" }}{{ $advice = "Read in the log of KEDA''s operator why
          the HPA does not follow its ScaledObject." }}{{ end -}} {{ if eq $reason "StuckAtZero"
          }}{{ $advice = "Scale the target to one replica, and read the log of KEDA''s
          operator." }}{{ end -}} {{ if eq $reason "ExtraPodsCounted" }}{{ $advice =
          "Take the extra pods out of the count; the HpaHealth names them." }}{{ end
          -}} {{ if eq $reason "ResizePending" }}{{ $advice = "Make room on the nodes,
          or replace the pods so that they get their new requests." }}{{ end -}} {{
          if eq $reason "ThrottledNotScaling" }}{{ $advice = "Scale on the cpu of the
          container that is at its limit, or raise that limit." }}{{ end -}} {{ if eq
          $reason "CooldownTooShort" }}{{ $advice = "Raise the ScaledObject''s cooldownPeriod
          above the time that a pod takes to start." }}{{ end -}} {{ if eq $reason "UnevenLoad"
          }}{{ $advice = "Spread the load; more replicas will not relieve the busy pods."
          }}{{ end -}} {{ if eq $reason "Overshoot" }}{{ $advice = "Keep start-up usage
          out of the metric, or slow the scale-up." }}{{ end -}} {{ if eq $reason "CappedAtMax"
          }}{{ $advice = "Raise maxReplicas if more pods lower the reading; explain
          says whether they do." }}{{ end -}} {{ if eq $reason "ThresholdUnreachable"
          }}{{ $advice = "Lower the target, or raise the CPU limit." }}{{ end -}} {{
          if eq $reason "Flapping" }}{{ $advice = "Lengthen the stabilization window."
          }}{{ end -}} {{ with $advice }}{{ . }} Runbook: docs/reasons/{{ $reason }}.md
          - {{ end -}} For the evidence and the patch, run: hpa-health explain {{ $labels.horizontalpodautoscaler
          }} -n {{ $labels.namespace }}'
        runbook_url: docs/metrics-and-alerts.md#hpafailing
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} cannot follow its load.
      expr: |
        ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_state{state="Failing"} == 1)
          unless hpa:hpa_health_cluster_wide_cause:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaFailing"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_state{state="Failing"} == 1)
          unless hpa:hpa_health_cluster_wide_cause:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaFailing"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 15m
      labels:
        severity: warning
    - expr: |
        hpa:hpa_health_cluster_wide_cause:max
        or max by (cluster, namespace, horizontalpodautoscaler) (ALERTS{alertname="HpaFailing", alertstate="firing"})
      record: hpa:hpa_health_alerted_elsewhere:max
    - alert: HpaCapped
      annotations:
        description: '{{ $hpa := printf "cluster=%q, namespace=%q, horizontalpodautoscaler=%q"
          $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}} {{ $series
          := printf "hpa_health_reason{%s, reason!=''InputUnreadable''}" $hpa -}} {{
          $reason := "" -}} {{ with printf "%s or on () last_over_time(%s[3m])" $series
          $series | query -}} {{ $reason = . | first | label "reason" -}} The root cause
          is {{ $reason }}. {{ end -}} {{ with printf "hpa_health_ready_replicas{%s}"
          $hpa | query }}Ready {{ . | first | value -}} {{ with printf "hpa_health_needed_replicas{%s}"
          $hpa | query }}, needed {{ . | first | value }}{{ end -}} {{ with printf "hpa_health_max_replicas{%s}"
          $hpa | query }}, max {{ . | first | value }}{{ end }}. {{ end -}} {{ $advice
          := "" -}} {{ if eq $reason "TargetNotFound" }}{{ $advice = "Correct scaleTargetRef,
          or create the target." }}{{ end -}} {{ if eq $reason "TargetNotScalable" }}{{
          $advice = "Point the HPA at a kind that has a scale subresource with a selector."
          }}{{ end -}} {{ if eq $reason "ConflictingAutoscalers" }}{{ $advice = "Keep
          one HPA for these pods." }}{{ end -}} {{ if eq $reason "ScaleWriteRejected"
          }}{{ $advice = "Find the webhook or policy that refuses the controller''s
          write, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricsAPIForbidden"
          }}{{ $advice = "Let the HPA controller read that metrics API." }}{{ end -}}
          {{ if eq $reason "PodCreationRefused" }}{{ $advice = "Raise the quota or satisfy
          the admission rule; a higher maxReplicas will not help." }}{{ end -}} {{ if
          eq $reason "PodsUnschedulable" }}{{ $advice = "Add nodes or relax the pods''
          constraints; a higher maxReplicas will not help." }}{{ end -}} {{ if eq $reason
          "PodsRestarting" }}{{ $advice = "Find what kills the pods: memory, a probe,
          a crash or an eviction. Roll back if they are a new release." }}{{ end -}}
          {{ if eq $reason "NoReadyPods" }}{{ $advice = "Find why the new pods do not
          start, and roll back if they are a new release." }}{{ end -}} {{ if eq $reason
          "HeldByNonServingPods" }}{{ $advice = "Delete or repair the pods that do not
          serve." }}{{ end -}} {{ if eq $reason "ForeignPods" }}{{ $advice = "Change
          the labels of the other workload''s pods, or delete them if they have finished."
          }}{{ end -}} {{ if eq $reason "MissingRequest" }}{{ $advice = "Give every
          container a request for the metric''s resource." }}{{ end -}} {{ if eq $reason
          "ZeroRequest" }}{{ $advice = "Give the pods a request above zero." }}{{ end
          -}} {{ if eq $reason "ContainerNotFound" }}{{ $advice = "Correct the container''s
          name in the metric." }}{{ end -}} {{ if eq $reason "PodMetricsMissing" }}{{
          $advice = "Find why the metrics server has no sample of those pods." }}{{
          end -}} {{ if eq $reason "ScalerFailing" }}{{ $advice = "Repair the ScaledObject''s
          trigger, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricNotFound"
          }}{{ $advice = "Correct the metric''s name or selector, or the adapter''s
          rule for it." }}{{ end -}} {{ if eq $reason "MetricFetchFailed" }}{{ $advice
          = "Read the controller''s error, and the adapter''s log." }}{{ end -}} {{
          if eq $reason "ImplausibleTarget" }}{{ $advice = "Correct the unit of the
          target." }}{{ end -}} {{ if eq $reason "ImplausibleReading" }}{{ $advice =
          "Find the pod or the query that gives the absurd reading." }}{{ end -}} {{
          if eq $reason "ReplicasOverwritten" }}{{ $advice = "Stop the other tool from
          setting the replicas." }}{{ end -}} {{ if eq $reason "ScaleUpBlocked" }}{{
          $advice = "Let behavior.scaleUp add pods faster." }}{{ end -}} {{ if eq $reason
          "HeldByMemory" }}{{ $advice = "Raise the memory request, or stop scaling on
          memory." }}{{ end -}} {{ if eq $reason "SidecarSkew" }}{{ $advice = "Scale
          on the main container, with a ContainerResource metric." }}{{ end -}} {{ if
          eq $reason "ScalerRefused" }}{{ $advice = "Fix what KEDA objects to in the
          ScaledObject, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason
          "ScalerOutOfSync" }}{{ $advice = "Read in the log of KEDA''s operator why
          the HPA does not follow its ScaledObject." }}{{ end -}} {{ if eq $reason "StuckAtZero"
          }}{{ $advice = "Scale the target to one replica, and read the log of KEDA''s
          operator." }}{{ end -}} {{ if eq $reason "ExtraPodsCounted" }}{{ $advice =
          "Take the extra pods out of the count; the HpaHealth names them." }}{{ end
          -}} {{ if eq $reason "ResizePending" }}{{ $advice = "Make room on the nodes,
          or replace the pods so that they get their new requests." }}{{ end -}} {{
          if eq $reason "ThrottledNotScaling" }}{{ $advice = "Scale on the cpu of the
          container that is at its limit, or raise that limit." }}{{ end -}} {{ if eq
          $reason "CooldownTooShort" }}{{ $advice = "Raise the ScaledObject''s cooldownPeriod
          above the time that a pod takes to start." }}{{ end -}} {{ if eq $reason "UnevenLoad"
          }}{{ $advice = "Spread the load; more replicas will not relieve the busy pods."
          }}{{ end -}} {{ if eq $reason "Overshoot" }}{{ $advice = "Keep start-up usage
          out of the metric, or slow the scale-up." }}{{ end -}} {{ if eq $reason "CappedAtMax"
          }}{{ $advice = "Raise maxReplicas if more pods lower the reading; explain
          says whether they do." }}{{ end -}} {{ if eq $reason "ThresholdUnreachable"
          }}{{ $advice = "Lower the target, or raise the CPU limit." }}{{ end -}} {{
          if eq $reason "Flapping" }}{{ $advice = "Lengthen the stabilization window."
          }}{{ end -}} {{ with $advice }}{{ . }} Runbook: docs/reasons/{{ $reason }}.md
          - {{ end -}} For the evidence and the patch, run: hpa-health explain {{ $labels.horizontalpodautoscaler
          }} -n {{ $labels.namespace }}'
        runbook_url: docs/metrics-and-alerts.md#hpacapped
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} needs more than its maxReplicas.
      expr: |
        ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_capped == 1)
          unless hpa:hpa_health_alerted_elsewhere:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaCapped"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_capped == 1)
          unless hpa:hpa_health_alerted_elsewhere:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaCapped"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 15m
      labels:
        severity: warning
    - alert: HpaFlapping
      annotations:
        description: '{{ $hpa := printf "cluster=%q, namespace=%q, horizontalpodautoscaler=%q"
          $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}} {{ $series
          := printf "hpa_health_reason{%s, reason!=''InputUnreadable''}" $hpa -}} {{
          $reason := "" -}} {{ with printf "%s or on () last_over_time(%s[3m])" $series
          $series | query -}} {{ $reason = . | first | label "reason" -}} The root cause
          is {{ $reason }}. {{ end -}} {{ with printf "hpa_health_ready_replicas{%s}"
          $hpa | query }}Ready {{ . | first | value -}} {{ with printf "hpa_health_needed_replicas{%s}"
          $hpa | query }}, needed {{ . | first | value }}{{ end -}} {{ with printf "hpa_health_max_replicas{%s}"
          $hpa | query }}, max {{ . | first | value }}{{ end }}. {{ end -}} {{ $advice
          := "" -}} {{ if eq $reason "TargetNotFound" }}{{ $advice = "Correct scaleTargetRef,
          or create the target." }}{{ end -}} {{ if eq $reason "TargetNotScalable" }}{{
          $advice = "Point the HPA at a kind that has a scale subresource with a selector."
          }}{{ end -}} {{ if eq $reason "ConflictingAutoscalers" }}{{ $advice = "Keep
          one HPA for these pods." }}{{ end -}} {{ if eq $reason "ScaleWriteRejected"
          }}{{ $advice = "Find the webhook or policy that refuses the controller''s
          write, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricsAPIForbidden"
          }}{{ $advice = "Let the HPA controller read that metrics API." }}{{ end -}}
          {{ if eq $reason "PodCreationRefused" }}{{ $advice = "Raise the quota or satisfy
          the admission rule; a higher maxReplicas will not help." }}{{ end -}} {{ if
          eq $reason "PodsUnschedulable" }}{{ $advice = "Add nodes or relax the pods''
          constraints; a higher maxReplicas will not help." }}{{ end -}} {{ if eq $reason
          "PodsRestarting" }}{{ $advice = "Find what kills the pods: memory, a probe,
          a crash or an eviction. Roll back if they are a new release." }}{{ end -}}
          {{ if eq $reason "NoReadyPods" }}{{ $advice = "Find why the new pods do not
          start, and roll back if they are a new release." }}{{ end -}} {{ if eq $reason
          "HeldByNonServingPods" }}{{ $advice = "Delete or repair the pods that do not
          serve." }}{{ end -}} {{ if eq $reason "ForeignPods" }}{{ $advice = "Change
          the labels of the other workload''s pods, or delete them if they have finished."
          }}{{ end -}} {{ if eq $reason "MissingRequest" }}{{ $advice = "Give every
          container a request for the metric''s resource." }}{{ end -}} {{ if eq $reason
          "ZeroRequest" }}{{ $advice = "Give the pods a request above zero." }}{{ end
          -}} {{ if eq $reason "ContainerNotFound" }}{{ $advice = "Correct the container''s
          name in the metric." }}{{ end -}} {{ if eq $reason "PodMetricsMissing" }}{{
          $advice = "Find why the metrics server has no sample of those pods." }}{{
          end -}} {{ if eq $reason "ScalerFailing" }}{{ $advice = "Repair the ScaledObject''s
          trigger, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricNotFound"
          }}{{ $advice = "Correct the metric''s name or selector, or the adapter''s
          rule for it." }}{{ end -}} {{ if eq $reason "MetricFetchFailed" }}{{ $advice
          = "Read the controller''s error, and the adapter''s log." }}{{ end -}} {{
          if eq $reason "ImplausibleTarget" }}{{ $advice = "Correct the unit of the
          target." }}{{ end -}} {{ if eq $reason "ImplausibleReading" }}{{ $advice =
          "Find the pod or the query that gives the absurd reading." }}{{ end -}} {{
          if eq $reason "ReplicasOverwritten" }}{{ $advice = "Stop the other tool from
          setting the replicas." }}{{ end -}} {{ if eq $reason "ScaleUpBlocked" }}{{
          $advice = "Let behavior.scaleUp add pods faster." }}{{ end -}} {{ if eq $reason
          "HeldByMemory" }}{{ $advice = "Raise the memory request, or stop scaling on
          memory." }}{{ end -}} {{ if eq $reason "SidecarSkew" }}{{ $advice = "Scale
          on the main container, with a ContainerResource metric." }}{{ end -}} {{ if
          eq $reason "ScalerRefused" }}{{ $advice = "Fix what KEDA objects to in the
          ScaledObject, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason
          "ScalerOutOfSync" }}{{ $advice = "Read in the log of KEDA''s operator why
          the HPA does not follow its ScaledObject." }}{{ end -}} {{ if eq $reason "StuckAtZero"
          }}{{ $advice = "Scale the target to one replica, and read the log of KEDA''s
          operator." }}{{ end -}} {{ if eq $reason "ExtraPodsCounted" }}{{ $advice =
          "Take the extra pods out of the count; the HpaHealth names them." }}{{ end
          -}} {{ if eq $reason "ResizePending" }}{{ $advice = "Make room on the nodes,
          or replace the pods so that they get their new requests." }}{{ end -}} {{
          if eq $reason "ThrottledNotScaling" }}{{ $advice = "Scale on the cpu of the
          container that is at its limit, or raise that limit." }}{{ end -}} {{ if eq
          $reason "CooldownTooShort" }}{{ $advice = "Raise the ScaledObject''s cooldownPeriod
          above the time that a pod takes to start." }}{{ end -}} {{ if eq $reason "UnevenLoad"
          }}{{ $advice = "Spread the load; more replicas will not relieve the busy pods."
          }}{{ end -}} {{ if eq $reason "Overshoot" }}{{ $advice = "Keep start-up usage
          out of the metric, or slow the scale-up." }}{{ end -}} {{ if eq $reason "CappedAtMax"
          }}{{ $advice = "Raise maxReplicas if more pods lower the reading; explain
          says whether they do." }}{{ end -}} {{ if eq $reason "ThresholdUnreachable"
          }}{{ $advice = "Lower the target, or raise the CPU limit." }}{{ end -}} {{
          if eq $reason "Flapping" }}{{ $advice = "Lengthen the stabilization window."
          }}{{ end -}} {{ with $advice }}{{ . }} Runbook: docs/reasons/{{ $reason }}.md
          - {{ end -}} For the evidence and the patch, run: hpa-health explain {{ $labels.horizontalpodautoscaler
          }} -n {{ $labels.namespace }}'
        runbook_url: docs/metrics-and-alerts.md#hpaflapping
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} keeps scaling up and down.
      expr: |
        ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_flapping == 1)
          unless hpa:hpa_health_alerted_elsewhere:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaFlapping"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) ((
          max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_flapping == 1)
          unless hpa:hpa_health_alerted_elsewhere:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaFlapping"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 15m
      labels:
        severity: warning
    - alert: HpaDegraded
      annotations:
        description: '{{ $hpa := printf "cluster=%q, namespace=%q, horizontalpodautoscaler=%q"
          $labels.cluster $labels.namespace $labels.horizontalpodautoscaler -}} {{ $series
          := printf "hpa_health_reason{%s, reason!=''InputUnreadable''}" $hpa -}} {{
          $reason := "" -}} {{ with printf "%s or on () last_over_time(%s[3m])" $series
          $series | query -}} {{ $reason = . | first | label "reason" -}} The root cause
          is {{ $reason }}. {{ end -}} {{ with printf "hpa_health_ready_replicas{%s}"
          $hpa | query }}Ready {{ . | first | value -}} {{ with printf "hpa_health_needed_replicas{%s}"
          $hpa | query }}, needed {{ . | first | value }}{{ end -}} {{ with printf "hpa_health_max_replicas{%s}"
          $hpa | query }}, max {{ . | first | value }}{{ end }}. {{ end -}} {{ $advice
          := "" -}} {{ if eq $reason "TargetNotFound" }}{{ $advice = "Correct scaleTargetRef,
          or create the target." }}{{ end -}} {{ if eq $reason "TargetNotScalable" }}{{
          $advice = "Point the HPA at a kind that has a scale subresource with a selector."
          }}{{ end -}} {{ if eq $reason "ConflictingAutoscalers" }}{{ $advice = "Keep
          one HPA for these pods." }}{{ end -}} {{ if eq $reason "ScaleWriteRejected"
          }}{{ $advice = "Find the webhook or policy that refuses the controller''s
          write, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricsAPIForbidden"
          }}{{ $advice = "Let the HPA controller read that metrics API." }}{{ end -}}
          {{ if eq $reason "PodCreationRefused" }}{{ $advice = "Raise the quota or satisfy
          the admission rule; a higher maxReplicas will not help." }}{{ end -}} {{ if
          eq $reason "PodsUnschedulable" }}{{ $advice = "Add nodes or relax the pods''
          constraints; a higher maxReplicas will not help." }}{{ end -}} {{ if eq $reason
          "PodsRestarting" }}{{ $advice = "Find what kills the pods: memory, a probe,
          a crash or an eviction. Roll back if they are a new release." }}{{ end -}}
          {{ if eq $reason "NoReadyPods" }}{{ $advice = "Find why the new pods do not
          start, and roll back if they are a new release." }}{{ end -}} {{ if eq $reason
          "HeldByNonServingPods" }}{{ $advice = "Delete or repair the pods that do not
          serve." }}{{ end -}} {{ if eq $reason "ForeignPods" }}{{ $advice = "Change
          the labels of the other workload''s pods, or delete them if they have finished."
          }}{{ end -}} {{ if eq $reason "MissingRequest" }}{{ $advice = "Give every
          container a request for the metric''s resource." }}{{ end -}} {{ if eq $reason
          "ZeroRequest" }}{{ $advice = "Give the pods a request above zero." }}{{ end
          -}} {{ if eq $reason "ContainerNotFound" }}{{ $advice = "Correct the container''s
          name in the metric." }}{{ end -}} {{ if eq $reason "PodMetricsMissing" }}{{
          $advice = "Find why the metrics server has no sample of those pods." }}{{
          end -}} {{ if eq $reason "ScalerFailing" }}{{ $advice = "Repair the ScaledObject''s
          trigger, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason "MetricNotFound"
          }}{{ $advice = "Correct the metric''s name or selector, or the adapter''s
          rule for it." }}{{ end -}} {{ if eq $reason "MetricFetchFailed" }}{{ $advice
          = "Read the controller''s error, and the adapter''s log." }}{{ end -}} {{
          if eq $reason "ImplausibleTarget" }}{{ $advice = "Correct the unit of the
          target." }}{{ end -}} {{ if eq $reason "ImplausibleReading" }}{{ $advice =
          "Find the pod or the query that gives the absurd reading." }}{{ end -}} {{
          if eq $reason "ReplicasOverwritten" }}{{ $advice = "Stop the other tool from
          setting the replicas." }}{{ end -}} {{ if eq $reason "ScaleUpBlocked" }}{{
          $advice = "Let behavior.scaleUp add pods faster." }}{{ end -}} {{ if eq $reason
          "HeldByMemory" }}{{ $advice = "Raise the memory request, or stop scaling on
          memory." }}{{ end -}} {{ if eq $reason "SidecarSkew" }}{{ $advice = "Scale
          on the main container, with a ContainerResource metric." }}{{ end -}} {{ if
          eq $reason "ScalerRefused" }}{{ $advice = "Fix what KEDA objects to in the
          ScaledObject, and scale by hand meanwhile." }}{{ end -}} {{ if eq $reason
          "ScalerOutOfSync" }}{{ $advice = "Read in the log of KEDA''s operator why
          the HPA does not follow its ScaledObject." }}{{ end -}} {{ if eq $reason "StuckAtZero"
          }}{{ $advice = "Scale the target to one replica, and read the log of KEDA''s
          operator." }}{{ end -}} {{ if eq $reason "ExtraPodsCounted" }}{{ $advice =
          "Take the extra pods out of the count; the HpaHealth names them." }}{{ end
          -}} {{ if eq $reason "ResizePending" }}{{ $advice = "Make room on the nodes,
          or replace the pods so that they get their new requests." }}{{ end -}} {{
          if eq $reason "ThrottledNotScaling" }}{{ $advice = "Scale on the cpu of the
          container that is at its limit, or raise that limit." }}{{ end -}} {{ if eq
          $reason "CooldownTooShort" }}{{ $advice = "Raise the ScaledObject''s cooldownPeriod
          above the time that a pod takes to start." }}{{ end -}} {{ if eq $reason "UnevenLoad"
          }}{{ $advice = "Spread the load; more replicas will not relieve the busy pods."
          }}{{ end -}} {{ if eq $reason "Overshoot" }}{{ $advice = "Keep start-up usage
          out of the metric, or slow the scale-up." }}{{ end -}} {{ if eq $reason "CappedAtMax"
          }}{{ $advice = "Raise maxReplicas if more pods lower the reading; explain
          says whether they do." }}{{ end -}} {{ if eq $reason "ThresholdUnreachable"
          }}{{ $advice = "Lower the target, or raise the CPU limit." }}{{ end -}} {{
          if eq $reason "Flapping" }}{{ $advice = "Lengthen the stabilization window."
          }}{{ end -}} {{ with $advice }}{{ . }} Runbook: docs/reasons/{{ $reason }}.md
          - {{ end -}} For the evidence and the patch, run: hpa-health explain {{ $labels.horizontalpodautoscaler
          }} -n {{ $labels.namespace }}'
        runbook_url: docs/metrics-and-alerts.md#hpadegraded
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} scales, but not as it should.
      expr: |
        ((
          max by (cluster, namespace, horizontalpodautoscaler) (
            hpa_health_finding{severity=~"critical|warning", reason!~"CappedAtMax|Flapping|MetricsAPIMissing|MetricsAPIUnavailable"}
            unless (hpa_health_finding{reason="MetricsAPIForbidden"} and ignoring (reason, severity) hpa_health_refused_with_all)
          )
          unless hpa:hpa_health_alerted_elsewhere:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaDegraded"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) ((
          max by (cluster, namespace, horizontalpodautoscaler) (
            hpa_health_finding{severity=~"critical|warning", reason!~"CappedAtMax|Flapping|MetricsAPIMissing|MetricsAPIUnavailable"}
            unless (hpa_health_finding{reason="MetricsAPIForbidden"} and ignoring (reason, severity) hpa_health_refused_with_all)
          )
          unless hpa:hpa_health_alerted_elsewhere:max
        )
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaDegraded"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 1h
      labels:
        severity: info
    - alert: HpaAtRisk
      annotations:
        description: 'With today''s settings its pods have more load than they can bear
          for over 1% of the time. For the change that ends this, run: hpa-health explain
          {{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace }}'
        runbook_url: docs/metrics-and-alerts.md#hpaatrisk
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} was overloaded in the reviewed past.
      expr: |
        (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_at_risk == 1)
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaAtRisk"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_at_risk == 1)
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaAtRisk"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 15m
      labels:
        severity: warning
    - alert: HpaChangeHurt
      annotations:
        description: 'Its pods have been overloaded, or have run out of memory, as they
          would not have with the earlier settings. For that change and the way back,
          run: hpa-health explain {{ $labels.horizontalpodautoscaler }} -n {{ $labels.namespace
          }}'
        runbook_url: docs/metrics-and-alerts.md#hpachangehurt
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} has done worse since its settings were changed.
      expr: |
        (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_change_hurt == 1)
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaChangeHurt"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_change_hurt == 1)
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaChangeHurt"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 15m
      labels:
        severity: warning
    - alert: HpaReviewStale
      annotations:
        description: Its HpaReview and the alerts that rest on it are out of date. Read
          the log of the last Job of the CronJob hpa-health-review.
        runbook_url: docs/metrics-and-alerts.md#hpareviewstale
        summary: HPA {{ $labels.namespace }}/{{ $labels.horizontalpodautoscaler }}{{
          with or $labels.cluster $externalLabels.cluster }} in cluster {{ . }}{{ end
          }} has had no review for two days.
      expr: |
        (max by (cluster, namespace, horizontalpodautoscaler) (time() - hpa_health_review_timestamp_seconds > 2 * 86400)
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaReviewStale"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        ) * on (cluster, namespace, horizontalpodautoscaler) group_left (team) hpa:hpa_health_labels:max
        or on (cluster, namespace, horizontalpodautoscaler) (max by (cluster, namespace, horizontalpodautoscaler) (time() - hpa_health_review_timestamp_seconds > 2 * 86400)
        or hpa:hpa_health_expected:max3m and on (cluster, namespace, horizontalpodautoscaler) ALERTS{alertname="HpaReviewStale"}
        unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_reason{reason!="InputUnreadable"}
        )
      for: 6h
      labels:
        severity: info
