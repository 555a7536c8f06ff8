# Lets the admin of a namespace install the chart there with rbac.narrow=true. Kubernetes lets nobody grant a right that
# they lack, so this adds to the built-in `admin` role the few that it does not have. See docs/install.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hpa-health-namespace-admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [hpahealth.dev]
    resources: [hpahealths, hpareviews]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [hpahealth.dev]
    resources: [hpahealths/status]
    verbs: [patch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/scale]
    verbs: [get]
  - apiGroups: [flagger.app]
    resources: [canaries]
    verbs: [list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list, watch]
