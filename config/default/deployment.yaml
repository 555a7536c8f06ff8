# Generated from config/chart by `make generate`. Do not edit.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hpa-health
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: hpa-health
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hpa-health
    spec:
      serviceAccountName: hpa-health
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hpa-health
      containers:
        - name: hpa-health
          image: "hpa-health:0.4.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args:
            - run
            - --leader-elect
            - --log-level=info
          ports:
            - name: metrics
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
