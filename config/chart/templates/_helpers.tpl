{{/* Names are fixed, like the Lease's, so a namespace holds at most one release. */}}
{{- define "hpa-health.labels" -}}
app.kubernetes.io/name: hpa-health
{{- end }}

{{/* Takes a list of the root context and extra labels. */}}
{{- define "hpa-health.metadata" -}}
name: hpa-health
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- merge (include "hpa-health.labels" . | fromYaml) (last .) | toYaml | nindent 2 }}
{{- end }}

{{- define "hpa-health.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: hpa-health
    namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{/* The review's pods have another name, so that the operator's Service and budget do not select them. */}}
{{- define "hpa-health.review.labels" -}}
app.kubernetes.io/name: hpa-health-review
{{- end }}

{{- define "hpa-health.review.metadata" -}}
name: hpa-health-review
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "hpa-health.review.labels" . | nindent 2 }}
{{- end }}

{{/* What the operator's pod and the review's have in common. */}}
{{- define "hpa-health.pod" -}}
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "hpa-health.container" -}}
{{- with .Values.image -}}
image: "{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}"
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- with .Values.extraEnv }}
env:
  {{- toYaml . | nindent 2 }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}
