{{- if .Values.crd.install }}
{{- /* A template, because Helm never upgrades what is in a chart's crds folder. */}}
{{- range list "files/crd.yaml" "files/review-crd.yaml" }}
{{- $crd := $.Files.Get . | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
