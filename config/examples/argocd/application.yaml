# Replace the words in capitals.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: hpa-health
  namespace: argocd
spec:
  project: default
  source:
    repoURL: YOUR_GIT_URL
    targetRevision: v0.4.0
    path: config/chart
    helm:
      valuesObject:
        image:
          repository: YOUR_REGISTRY/hpa-health
  destination:
    name: in-cluster
    namespace: hpa-health
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
    managedNamespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
