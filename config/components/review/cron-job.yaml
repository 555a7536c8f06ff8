# Generated from config/chart by `make generate`. Do not edit.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: hpa-health-review
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health-review
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      # One that hangs must not keep the next night's from starting.
      activeDeadlineSeconds: 43200
      template:
        metadata:
          labels:
            app.kubernetes.io/name: hpa-health-review
        spec:
          serviceAccountName: hpa-health-review
          restartPolicy: Never
          securityContext:
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: review
              image: "hpa-health:0.4.0"
              imagePullPolicy: IfNotPresent
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              args:
                - tune
                - --publish
                - "--prometheus=http://prometheus-operated.monitoring.svc:9090"
                - --all-namespaces
              resources:
                limits:
                  memory: 512Mi
                requests:
                  cpu: 500m
                  memory: 512Mi
