# An overlay with every option. Replace the words in capitals, and delete what you do not need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../default
components:
  - ../../components/monitoring
  - ../../components/network-policy
  - ../../components/review
images:
  - name: hpa-health
    newName: YOUR_REGISTRY/hpa-health
    newTag: 0.4.0
patches:
  - target: { group: monitoring.coreos.com }
    patch: |
      - { op: add, path: /metadata/labels/release, value: YOUR_PROMETHEUS_RELEASE }
  - target: { kind: PrometheusRule }
    patch: |
      - { op: add, path: /metadata/annotations/runbook-base-url, value: YOUR_DOCS_URL }
      # Needed, with the second replacement, only if the copied label is not "team". Characters such as . and / become _.
      - { op: add, path: /metadata/annotations/team-label, value: label_YOUR_TEAM_LABEL }
  - target: { kind: Deployment }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/args/-, value: --copy-label=YOUR_TEAM_LABEL }
  - target: { kind: CronJob }
    patch: |
      apiVersion: batch/v1
      kind: CronJob
      metadata: { name: hpa-health-review }
      spec:
        jobTemplate:
          spec:
            template:
              spec:
                containers:
                  - name: review
                    args: [tune, --publish, -A, --prometheus=YOUR_PROMETHEUS_URL, --prometheus-headers=/etc/hpa-health/headers]
                    volumeMounts: [{ name: headers, mountPath: /etc/hpa-health, readOnly: true }]
                volumes: [{ name: headers, secret: { secretName: YOUR_SECRET } }]
replacements:
  - source: { kind: PrometheusRule, fieldPath: metadata.annotations.runbook-base-url }
    targets:
      - select: { kind: PrometheusRule }
        fieldPaths: ["spec.groups.0.rules.[alert=^Hpa].annotations.runbook_url"]
        options: { delimiter: /, index: 0 }
  - source: { kind: PrometheusRule, fieldPath: metadata.annotations.team-label }
    targets:
      - select: { kind: PrometheusRule }
        fieldPaths: ["spec.groups.0.rules.[record=hpa_health_labels].expr"]
        options: { delimiter: '"', index: 5 }
