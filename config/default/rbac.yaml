# Generated from config/chart by `make generate`. Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hpa-health
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-health
  labels:
    app.kubernetes.io/name: hpa-health
rules:
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods, resourcequotas, limitranges, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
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
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list, watch]
  - apiGroups: [flagger.app]
    resources: [canaries]
    verbs: [list, watch]
  # What may override a pod's requests, where it is installed.
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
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
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-health-view
  labels:
    app.kubernetes.io/name: hpa-health
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [hpahealth.dev]
    resources: [hpahealths, hpareviews]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hpa-health
  labels:
    app.kubernetes.io/name: hpa-health
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hpa-health
subjects:
  - kind: ServiceAccount
    name: hpa-health
    namespace: "hpa-health"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hpa-health-lease
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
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
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hpa-health-lease
subjects:
  - kind: ServiceAccount
    name: hpa-health
    namespace: "hpa-health"
