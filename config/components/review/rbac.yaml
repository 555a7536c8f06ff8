# Generated from config/chart by `make generate`. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hpa-health-review
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health-review
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/name: hpa-health-review
  name: hpa-health-review
rules:
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods, resourcequotas, limitranges, persistentvolumeclaims]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  # An HPA may target any kind that has a scale subresource.
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get]
  # The owners of HPAs and of targets, where those projects are installed.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list]
  - apiGroups: [flagger.app]
    resources: [canaries]
    verbs: [list]
  # What may override a pod's requests, where it is installed.
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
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
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/name: hpa-health-review
  name: hpa-health-review
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hpa-health-review
subjects:
  - kind: ServiceAccount
    name: hpa-health-review
    namespace: "hpa-health"
