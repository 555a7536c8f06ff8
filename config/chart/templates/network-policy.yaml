{{- define "hpa-health.egress" -}}
# No selector matches the API server, so it is allowed by port.
- ports:
    {{- range .Values.networkPolicy.apiServerPorts }}
    - port: {{ . }}
    {{- end }}
# Some clusters give pods the API server's address as a DNS name.
- ports:
    - { port: 53, protocol: UDP }
    - { port: 53, protocol: TCP }
{{- end -}}

{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "hpa-health.metadata" (list . dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hpa-health.labels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: metrics
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    {{- include "hpa-health.egress" . | nindent 4 }}
{{- if (.Values.review).enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "hpa-health.review.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "hpa-health.review.labels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "hpa-health.egress" . | nindent 4 }}
    {{- $ports := .Values.networkPolicy.prometheusPorts }}
    {{- if regexMatch "^https?://" .Values.review.prometheus }}
    {{- $url := urlParse .Values.review.prometheus }}
    {{- $port := regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "https" | ternary "443" "80") }}
    # Prometheus, before and after its Service address is translated.
    - ports:
        {{- range prepend $ports $port | toStrings | uniq }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
{{- end }}
{{- end }}
