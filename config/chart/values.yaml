image:
  # A release's chart names its image here. With the chart of a checkout, name your own (docs/install.md).
  repository: hpa-health
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., used instead of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One copy works and the others stand by. A second copy adds a PodDisruptionBudget.
replicas: 1

# Watch only these namespaces, with a Role in each and no ClusterRole. Empty means the whole cluster.
namespaces: []

rbac:
  # Read the scale subresource only of ReplicationControllers and Argo Rollouts, and not of every kind. The admin of a
  # namespace can grant this much (docs/install.md).
  narrow: false

crd:
  # Turn off where something else installs the CRDs, such as another release.
  install: true

# Label keys to copy from each HPA, or else from its target, to its HpaHealth, its gauges and its alerts. Such as [team].
copyLabels: []

logLevel: info
# Further flags of `hpa-health run`, such as --grace-period=5m.
extraArgs: []
extraEnv: []

# The request fits 1,000 HPAs with 10,000 pods, and the limit the largest cluster: see docs/performance.md.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

# Runs `hpa-health tune --publish` each night, which writes an HpaReview for each HPA (docs/review.md).
review:
  enabled: false
  schedule: "17 3 * * *"
  # A URL, or NAMESPACE/SERVICE:PORT to go through the API server.
  prometheus: http://prometheus-operated.monitoring.svc:9090
  # The name of a Secret whose key `headers` has one "Name: value" on each line.
  headersSecret: ""
  # Further flags of `hpa-health tune`, such as --price=cpu=25,memory=3.4.
  extraArgs: []
  # It takes as many threads as fit these limits.
  resources:
    requests:
      cpu: 500m
      memory: 512Mi
    limits:
      memory: 512Mi

serviceMonitor:
  enabled: false
  # Extra labels, such as the one that your Prometheus selects ServiceMonitors by.
  labels: {}
  interval: 30s
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  labels: {}
  # The address at which your readers find this project's docs folder.
  runbookBaseUrl: docs
  # Set an alert to false to leave it out. HpaAtRisk, HpaChangeHurt and HpaReviewStale follow review.enabled unless set.
  alerts:
    HpaMetricsAPIDown: true
    HpaControllerStalled: true
    HpaHealthOperatorDown: true
    HpaCapacityShort: true
    HpaFailing: true
    HpaCapped: true
    HpaFlapping: true
    HpaDegraded: true
  # Added to every alert.
  ruleLabels: {}
  ruleAnnotations: {}
  # By alert: for, severity, labels and annotations. Such as {HpaCapped: {for: 30m, severity: info}}.
  overrides: {}

dashboard:
  enabled: false
  # Grafana's sidecar loads the ConfigMaps that carry this label.
  labels:
    grafana_dashboard: "1"
  annotations: {}

networkPolicy:
  enabled: false
  # Who may reach the metrics port, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  # The ports of the API server, before and after its Service address is translated.
  apiServerPorts: [443, 6443]
  # The ports of Prometheus's pods, for the review. That of review.prometheus is allowed too.
  prometheusPorts: [9090]
