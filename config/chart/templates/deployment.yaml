apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hpa-health.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "hpa-health.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "hpa-health.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: hpa-health
      {{- include "hpa-health.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "hpa-health.labels" . | nindent 14 }}
      containers:
        - name: hpa-health
          {{- include "hpa-health.container" . | nindent 10 }}
          args:
            - run
            - --leader-elect
            - --log-level={{ .Values.logLevel }}
            {{- range .Values.namespaces }}
            - --namespace={{ . }}
            {{- end }}
            {{- range .Values.copyLabels }}
            - --copy-label={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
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
            {{- toYaml .Values.resources | nindent 12 }}
