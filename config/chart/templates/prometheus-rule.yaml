{{- if .Values.prometheusRule.enabled }}
{{- $settings := .Values.prometheusRule }}
{{- $docs := trimSuffix "/" $settings.runbookBaseUrl }}
{{- $file := .Files.Get "files/rules.yaml" | fromYaml }}
{{- $hpa := "cluster, namespace, horizontalpodautoscaler" }}

{{- /* A record holds each HPA's copied labels under the names that its alerts get, also while the operator is silent. */}}
{{- $record := "hpa:hpa_health_labels:max" }}
{{- $copied := list }}
{{- $series := "hpa_health_labels" }}
{{- range .Values.copyLabels }}
  {{- $plain := regexReplaceAll "[^a-zA-Z0-9_]" . "_" }}
  {{- $name := regexReplaceAll "^[0-9]" $plain "_${0}" }}
  {{- if has $name (list "alertname" "alertstate" "severity" "cluster" "namespace" "horizontalpodautoscaler") }}
    {{- fail (printf "copyLabels: the alerts have a label %s of their own; copy another key" $name) }}
  {{- end }}
  {{- $copied = append $copied $name }}
  {{- $series = printf "label_replace(%s, %q, \"$1\", \"label_%s\", \"(.+)\")" $series $name $plain }}
{{- end }}
{{- $names := join ", " $copied }}

{{- /* The review's alerts follow review.enabled, unless the values name them. */}}
{{- $reviewed := (.Values.review).enabled | default false }}
{{- $wanted := mergeOverwrite (dict "HpaAtRisk" $reviewed "HpaChangeHurt" $reviewed "HpaReviewStale" $reviewed) $settings.alerts }}

{{- range $group := $file.groups }}
  {{- $rules := list }}
  {{- range $group.rules }}
    {{- if .record }}
      {{- $rules = append $rules . }}
      {{- if and $copied (eq .record "hpa:hpa_health_expected:max3m") }}
        {{- $now := printf "topk by (%s) (1, max by (%s, %s) (%s))" $hpa $hpa $names $series }}
        {{- $silent := printf "unless on (%s) hpa_health_reason{reason!=\"InputUnreadable\"}" $hpa }}
        {{- $kept := printf "max by (%s, %s) (%s) and on (%s) %s %s" $hpa $names $record $hpa .record $silent }}
        {{- $rules = append $rules (dict "record" $record "expr" (printf "%s\nor on (%s) %s\n" $now $hpa $kept)) }}
      {{- end }}
    {{- else if get $wanted .alert }}
      {{- if and $copied (contains "$labels.horizontalpodautoscaler" .annotations.summary) }}
        {{- $_ := set . "expr" (printf "(%s) * on (%s) group_left (%s) %s\nor on (%s) (%s)\n" .expr $hpa $names $record $hpa .expr) }}
      {{- end }}
      {{- $_ := set .annotations "runbook_url" (print $docs (trimPrefix "docs" .annotations.runbook_url)) }}
      {{- $_ := set .annotations "description" (replace "docs/reasons/" (print $docs "/reasons/") .annotations.description) }}
      {{- $own := get ($settings.overrides | default dict) .alert | default dict }}
      {{- $_ := set . "for" ($own.for | default .for) }}
      {{- $_ := mergeOverwrite .labels ($settings.ruleLabels | default dict) ($own.labels | default dict) (pick $own "severity") }}
      {{- $_ := mergeOverwrite .annotations ($settings.ruleAnnotations | default dict) ($own.annotations | default dict) }}
      {{- $rules = append $rules . }}
    {{- end }}
  {{- end }}
  {{- $_ := set $group "rules" $rules }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "hpa-health.metadata" (list . $settings.labels) | nindent 2 }}
spec:
  {{- toYaml $file | nindent 2 }}
{{- end }}
