{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "hpa-health.metadata" (list . .Values.dashboard.labels) | nindent 2 }}
  {{- with .Values.dashboard.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  hpa-health.json: |
    {{- $label := regexReplaceAll "[^a-zA-Z0-9_]" (first (.Values.copyLabels | default list) | default "team") "_" }}
    {{- .Files.Get "files/dashboard.json" | replace "label_team" (print "label_" $label) | trim | nindent 4 }}
  hpa-health-one.json: |
    {{- .Files.Get "files/dashboard-one.json" | trim | nindent 4 }}
{{- end }}
