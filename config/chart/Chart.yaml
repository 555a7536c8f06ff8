apiVersion: v2
name: hpa-health
description: Names the root cause and the fix for every HorizontalPodAutoscaler that is not following its load
type: application
version: 0.4.0
appVersion: 0.4.0
kubeVersion: ">=1.30.0-0"
keywords: [autoscaling, hpa, monitoring]
