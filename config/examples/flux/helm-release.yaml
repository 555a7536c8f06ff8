# Replace the words in capitals.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: hpa-health
  namespace: flux-system
spec:
  interval: 10m
  url: YOUR_GIT_URL
  ref:
    tag: v0.4.0
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: hpa-health
  namespace: flux-system
spec:
  interval: 10m
  releaseName: hpa-health
  targetNamespace: hpa-health
  storageNamespace: hpa-health
  install:
    createNamespace: true
  driftDetection:
    mode: enabled
  chart:
    spec:
      chart: config/chart
      sourceRef:
        kind: GitRepository
        name: hpa-health
  values:
    image:
      repository: YOUR_REGISTRY/hpa-health
