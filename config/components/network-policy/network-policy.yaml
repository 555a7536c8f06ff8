# Generated from config/chart by `make generate`. Do not edit.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hpa-health
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: hpa-health
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: metrics
  egress:
    # No selector matches the API server, so it is allowed by port.
    - ports:
        - port: 443
        - port: 6443
    # Some clusters give pods the API server's address as a DNS name.
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: hpa-health-review
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health-review
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: hpa-health-review
  policyTypes: [Ingress, Egress]
  egress:
    # No selector matches the API server, so it is allowed by port.
    - ports:
        - port: 443
        - port: 6443
    # Some clusters give pods the API server's address as a DNS name.
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    # Prometheus, before and after its Service address is translated.
    - ports:
        - port: 9090
