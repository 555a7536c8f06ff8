{{- /* What a diagnosis reads. Takes a list of the root context and the verbs for what is listed whole. */}}
{{- define "hpa-health.readRules" -}}
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [{{ last . }}]
- apiGroups: [""]
  resources: [pods, resourcequotas, limitranges, persistentvolumeclaims]
  verbs: [{{ last . }}]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [{{ last . }}]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [{{ last . }}]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get]
{{- if ((first .).Values.rbac).narrow }}
- apiGroups: [""]
  resources: [replicationcontrollers/scale]
  verbs: [get]
- apiGroups: [argoproj.io]
  resources: [rollouts/scale]
  verbs: [get]
{{- else }}
# An HPA may target any kind that has a scale subresource.
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get]
{{- end }}
# The owners of HPAs and of targets, where those projects are installed.
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [{{ last . }}]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [{{ last . }}]
- apiGroups: [flagger.app]
  resources: [canaries]
  verbs: [{{ last . }}]
# What may override a pod's requests, where it is installed.
- apiGroups: [autoscaling.k8s.io]
  resources: [verticalpodautoscalers]
  verbs: [{{ last . }}]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
{{- end -}}

{{- define "hpa-health.namespacedRules" -}}
{{ include "hpa-health.readRules" (list . "list, watch") }}
- apiGroups: [""]
  resources: [events]
  verbs: [list, create]
# It deletes only those that a ScaledObject leaves behind. Some clusters also demand that right of whoever changes an owner.
- apiGroups: [hpahealth.dev]
  resources: [hpahealths]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [hpahealth.dev]
  resources: [hpahealths/status]
  verbs: [patch]
- apiGroups: [hpahealth.dev]
  resources: [hpareviews]
  verbs: [list, watch]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "hpa-health.metadata" (list . dict) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hpa-health-lease
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hpa-health.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [hpa-health]
    verbs: [get, update]
  # RBAC cannot limit a create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hpa-health-lease
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hpa-health.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hpa-health-lease
{{ include "hpa-health.subjects" . }}
{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hpa-health
  namespace: {{ quote . }}
  labels:
    {{- include "hpa-health.labels" $ | nindent 4 }}
rules:
  {{- include "hpa-health.namespacedRules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hpa-health
  namespace: {{ quote . }}
  labels:
    {{- include "hpa-health.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hpa-health
{{ include "hpa-health.subjects" $ }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-health
  labels:
    {{- include "hpa-health.labels" . | nindent 4 }}
rules:
  {{- include "hpa-health.namespacedRules" . | nindent 2 }}
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hpa-health
  labels:
    {{- include "hpa-health.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hpa-health
{{ include "hpa-health.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-health-view
  labels:
    {{- include "hpa-health.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [hpahealth.dev]
    resources: [hpahealths, hpareviews]
    verbs: [get, list, watch]
{{- end }}
