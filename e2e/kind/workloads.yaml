# A two-core node has under 1000m left beside its control plane and metrics-server. These ask for under a third of that.
# The only container has no resources.
apiVersion: apps/v1
kind: Deployment
metadata: { name: no-request }
spec:
  replicas: 1
  selector:
    matchLabels: { app: no-request }
  template:
    metadata:
      labels: { app: no-request }
    spec:
      containers:
        - name: web
          image: hpa-health:workload
          command: [sleep, infinity]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: no-request }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: no-request }
  maxReplicas: 4
  targetCPUUtilizationPercentage: 60
---
# The sidecar has no request.
apiVersion: apps/v1
kind: Deployment
metadata: { name: sidecar }
spec:
  replicas: 2
  selector:
    matchLabels: { app: sidecar }
  template:
    metadata:
      labels: { app: sidecar }
    spec:
      containers:
        - name: web
          image: hpa-health:workload
          command: [sleep, infinity]
          resources: { requests: { cpu: 20m } }
        - name: log-agent
          image: hpa-health:workload
          command: [sleep, infinity]
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: sidecar }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: sidecar }
  maxReplicas: 10
  targetCPUUtilizationPercentage: 70
---
# A busy loop, which its limit holds at 112% of its request.
apiVersion: apps/v1
kind: Deployment
metadata: { name: capped }
spec:
  replicas: 5
  selector:
    matchLabels: { app: capped }
  template:
    metadata:
      labels: { app: capped }
    spec:
      containers:
        - name: web
          image: hpa-health:workload
          command: [sh, -c, "while :; do :; done"]
          resources: { requests: { cpu: 50m }, limits: { cpu: 56m } }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: { name: capped }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: capped }
  maxReplicas: 5
  targetCPUUtilizationPercentage: 70
