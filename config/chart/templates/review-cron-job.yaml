{{- if (.Values.review).enabled }}
{{- $review := .Values.review }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "hpa-health.review.metadata" . | nindent 2 }}
spec:
  schedule: {{ quote $review.schedule }}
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
            {{- merge (include "hpa-health.review.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 12 }}
        spec:
          serviceAccountName: hpa-health-review
          restartPolicy: Never
          {{- include "hpa-health.pod" . | nindent 10 }}
          containers:
            - name: review
              {{- include "hpa-health.container" . | nindent 14 }}
              args:
                - tune
                - --publish
                - {{ print "--prometheus=" $review.prometheus | quote }}
                {{- range .Values.namespaces }}
                - --namespace={{ . }}
                {{- else }}
                - --all-namespaces
                {{- end }}
                {{- if $review.headersSecret }}
                - --prometheus-headers=/etc/hpa-health/headers
                {{- end }}
                {{- range $review.extraArgs }}
                - {{ quote . }}
                {{- end }}
              resources:
                {{- toYaml $review.resources | nindent 16 }}
          {{- with $review.headersSecret }}
              volumeMounts:
                - { name: headers, mountPath: /etc/hpa-health, readOnly: true }
          volumes:
            - name: headers
              secret:
                secretName: {{ quote . }}
                items: [{ key: headers, path: headers }]
          {{- end }}
{{- end }}
