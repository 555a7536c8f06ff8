{{- define "hpa-health.review.rules" -}}
{{ include "hpa-health.readRules" (list . "list") }}
- apiGroups: [""]
  resources: [events]
  verbs: [list]
- apiGroups: [hpahealth.dev]
  resources: [hpahealths]
  verbs: [list]
# It deletes none. Some clusters demand that right of whoever changes an owner.
- apiGroups: [hpahealth.dev]
  resources: [hpareviews]
  verbs: [create, patch, delete]
{{- end -}}

{{- if (.Values.review).enabled }}
{{- $roles := list }}
{{- $rules := include "hpa-health.review.rules" . }}
{{- range .Values.namespaces }}
  {{- $roles = append $roles (dict "kind" "Role" "name" "hpa-health-review" "namespace" . "rules" $rules) }}
{{- else }}
  {{- $rules = print $rules "\n- apiGroups: [apiregistration.k8s.io]\n  resources: [apiservices]\n  verbs: [list]" }}
  {{- $roles = append $roles (dict "kind" "ClusterRole" "name" "hpa-health-review" "rules" $rules) }}
{{- end }}
{{- /* NAMESPACE/SERVICE:PORT is reached through the API server, which takes a right on that one Service. */}}
{{- if not (regexMatch "^https?://" .Values.review.prometheus) }}
  {{- $address := splitList "/" .Values.review.prometheus }}
  {{- $proxy := dict "apiGroups" (list "") "resources" (list "services/proxy") "resourceNames" (list (index $address 1)) "verbs" (list "get") }}
  {{- $roles = append $roles (dict "kind" "Role" "name" "hpa-health-review-prometheus" "namespace" (first $address) "rules" (toYaml (list $proxy))) }}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "hpa-health.review.metadata" . | nindent 2 }}
{{- range $roles }}
{{- $metadata := merge (pick . "name" "namespace") (dict "labels" (include "hpa-health.review.labels" . | fromYaml)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: hpa-health-review
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
