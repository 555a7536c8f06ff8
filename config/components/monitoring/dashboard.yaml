# Generated from config/chart by `make generate`. Do not edit.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hpa-health
  namespace: "hpa-health"
  labels:
    app.kubernetes.io/name: hpa-health
    grafana_dashboard: "1"
data:
  hpa-health.json: |
    {
      "uid": "hpa-health",
      "title": "HPA health",
      "tags": ["kubernetes", "autoscaling"],
      "schemaVersion": 39,
      "refresh": "1m",
      "time": { "from": "now-6h", "to": "now" },
      "templating": {
        "list": [
          { "name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus" },
          {
            "name": "cluster",
            "label": "Cluster",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_leader, cluster)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".*",
            "current": { "text": "All", "value": "$__all" }
          },
          {
            "name": "label",
            "label": "Copied label",
            "type": "textbox",
            "query": "label_team",
            "current": { "text": "label_team", "value": "label_team" }
          },
          {
            "name": "value",
            "label": "Its value",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_labels{cluster=~\"$cluster\"}, $label)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".*",
            "current": { "text": "All", "value": "$__all" }
          },
          {
            "name": "namespace",
            "label": "Namespace",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_state{cluster=~\"$cluster\"}, namespace)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".*",
            "current": { "text": "All", "value": "$__all" }
          },
          {
            "name": "hpa",
            "label": "HPA",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\"}, horizontalpodautoscaler)",
            "refresh": 2,
            "sort": 1,
            "multi": true,
            "includeAll": true,
            "allValue": ".*",
            "current": { "text": "All", "value": "$__all" }
          }
        ]
      },
      "panels": [
        {
          "id": 1,
          "type": "stat",
          "title": "Failing",
          "description": "HPAs that cannot follow their load.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 0, "w": 4, "h": 4 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum((hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\", state=\"Failing\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"})) or 0 * count((hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "thresholds": {
                "mode": "absolute",
                "steps": [
                  { "color": "green", "value": null },
                  { "color": "red", "value": 1 }
                ]
              }
            },
            "overrides": []
          }
        },
        {
          "id": 2,
          "type": "stat",
          "title": "Degraded",
          "description": "HPAs that scale, but not as they should.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 4, "y": 0, "w": 4, "h": 4 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum((hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\", state=\"Degraded\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"})) or 0 * count((hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "thresholds": {
                "mode": "absolute",
                "steps": [
                  { "color": "green", "value": null },
                  { "color": "orange", "value": 1 }
                ]
              }
            },
            "overrides": []
          }
        },
        {
          "id": 3,
          "type": "stat",
          "title": "Blind",
          "description": "HPAs with a metric that is unknown.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 8, "y": 0, "w": 4, "h": 4 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum((hpa_health_metrics_unknown{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "thresholds": {
                "mode": "absolute",
                "steps": [
                  { "color": "green", "value": null },
                  { "color": "red", "value": 1 }
                ]
              }
            },
            "overrides": []
          }
        },
        {
          "id": 4,
          "type": "stat",
          "title": "Metrics APIs",
          "description": "The metrics APIs that at least one HPA uses.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 12, "y": 0, "w": 8, "h": 4 },
          "targets": [
            {
              "refId": "A",
              "expr": "min by (cluster, group) (hpa_health_metrics_api_available{cluster=~\"$cluster\"} and hpa_health_metrics_api_dependents > 0)",
              "legendFormat": "{{cluster}} {{group}}",
              "instant": true
            }
          ],
          "options": { "textMode": "value_and_name" },
          "fieldConfig": {
            "defaults": {
              "thresholds": {
                "mode": "absolute",
                "steps": [
                  { "color": "red", "value": null },
                  { "color": "green", "value": 1 }
                ]
              },
              "mappings": [{ "type": "value", "options": { "0": { "text": "Down" }, "1": { "text": "Up" } } }]
            },
            "overrides": []
          }
        },
        {
          "id": 5,
          "type": "stat",
          "title": "Age of the verdicts",
          "description": "The time since the operator last knew its verdicts to be current.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 20, "y": 0, "w": 4, "h": 4 },
          "targets": [
            {
              "refId": "A",
              "expr": "time() - min(max by (cluster) (hpa_health_last_evaluation_timestamp_seconds{cluster=~\"$cluster\"}))",
              "instant": true
            }
          ],
          "fieldConfig": {
            "defaults": {
              "unit": "s",
              "decimals": 0,
              "thresholds": {
                "mode": "absolute",
                "steps": [
                  { "color": "green", "value": null },
                  { "color": "red", "value": 180 }
                ]
              }
            },
            "overrides": []
          }
        },
        {
          "id": 6,
          "type": "timeseries",
          "title": "HPAs by state",
          "description": "Every HPA, counted once.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 4, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (state) ((hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "legendFormat": "{{state}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "min": 0,
              "custom": { "lineInterpolation": "stepAfter", "fillOpacity": 40, "stacking": { "mode": "normal" } }
            },
            "overrides": [
              {
                "matcher": { "id": "byName", "options": "Healthy" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "green" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Pending" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "blue" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Inactive" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "gray" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Degraded" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "orange" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Failing" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "red" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Unknown" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "purple" } }]
              }
            ]
          }
        },
        {
          "id": 7,
          "type": "timeseries",
          "title": "HPAs in trouble, by reason",
          "description": "The root causes of the HPAs that are Degraded, Failing or Unknown.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 12, "y": 4, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum by (reason) ((hpa_health_reason{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) and on (cluster, namespace, horizontalpodautoscaler) hpa_health_state{state=~\"Degraded|Failing|Unknown\"})",
              "legendFormat": "{{reason}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "min": 0,
              "custom": { "lineInterpolation": "stepAfter", "fillOpacity": 40, "stacking": { "mode": "normal" } }
            },
            "overrides": []
          }
        },
        {
          "id": 8,
          "type": "table",
          "title": "HPAs in trouble",
          "description": "Click a name for that HPA over time. hpa-health explain shows the evidence and the fix.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 12, "w": 24, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "max by (cluster, namespace, horizontalpodautoscaler, state) ((hpa_health_state{cluster=~\"$cluster\", namespace=~\"$namespace\", state=~\"Degraded|Failing|Unknown\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"})) * on (cluster, namespace, horizontalpodautoscaler) group_right (state) max by (cluster, namespace, horizontalpodautoscaler, reason) (hpa_health_reason)",
              "instant": true,
              "format": "table"
            }
          ],
          "transformations": [
            {
              "id": "organize",
              "options": {
                "excludeByName": { "Time": true, "Value": true },
                "indexByName": { "cluster": 0, "namespace": 1, "horizontalpodautoscaler": 2, "state": 3, "reason": 4 }
              }
            }
          ],
          "fieldConfig": {
            "defaults": {},
            "overrides": [
              {
                "matcher": { "id": "byName", "options": "horizontalpodautoscaler" },
                "properties": [
                  {
                    "id": "links",
                    "value": [
                      {
                        "title": "This HPA",
                        "url": "/d/hpa-health-one?${__url_time_range}&${datasource:queryparam}&var-cluster=${__data.fields.cluster}&var-namespace=${__data.fields.namespace}&var-hpa=${__data.fields.horizontalpodautoscaler}"
                      }
                    ]
                  }
                ]
              }
            ]
          }
        },
        {
          "id": 9,
          "type": "timeseries",
          "title": "Needed against ready",
          "description": "Replicas that the load calls for, and Ready pods, summed over the chosen HPAs for which both are known.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 20, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum((hpa_health_needed_replicas{cluster=~\"$cluster\", namespace=~\"$namespace\", horizontalpodautoscaler=~\"$hpa\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) and hpa_health_ready_replicas)",
              "legendFormat": "needed"
            },
            {
              "refId": "B",
              "expr": "sum((hpa_health_ready_replicas{cluster=~\"$cluster\", namespace=~\"$namespace\", horizontalpodautoscaler=~\"$hpa\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) and hpa_health_needed_replicas)",
              "legendFormat": "ready"
            }
          ],
          "fieldConfig": {
            "defaults": { "decimals": 0, "min": 0, "custom": { "lineInterpolation": "stepAfter" } },
            "overrides": []
          }
        },
        {
          "id": 10,
          "type": "timeseries",
          "title": "Largest shortfalls",
          "description": "Needed minus ready, for the ten HPAs that lack the most.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 12, "y": 20, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "topk(10, max by (cluster, namespace, horizontalpodautoscaler) ((hpa_health_needed_replicas{cluster=~\"$cluster\", namespace=~\"$namespace\", horizontalpodautoscaler=~\"$hpa\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) - hpa_health_ready_replicas > 0))",
              "legendFormat": "{{cluster}} {{namespace}}/{{horizontalpodautoscaler}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "min": 0,
              "custom": { "lineInterpolation": "stepAfter" },
              "links": [
                {
                  "title": "This HPA",
                  "url": "/d/hpa-health-one?${__url_time_range}&${datasource:queryparam}&var-cluster=${__field.labels.cluster}&var-namespace=${__field.labels.namespace}&var-hpa=${__field.labels.horizontalpodautoscaler}"
                }
              ]
            },
            "overrides": []
          }
        },
        {
          "id": 11,
          "type": "timeseries",
          "title": "Capped",
          "description": "Replicas needed by the HPAs that maxReplicas holds back.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 28, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "max by (cluster, namespace, horizontalpodautoscaler) ((hpa_health_needed_replicas{cluster=~\"$cluster\", namespace=~\"$namespace\", horizontalpodautoscaler=~\"$hpa\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) and hpa_health_capped == 1)",
              "legendFormat": "{{cluster}} {{namespace}}/{{horizontalpodautoscaler}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "min": 0,
              "custom": { "lineInterpolation": "stepAfter" },
              "links": [
                {
                  "title": "This HPA",
                  "url": "/d/hpa-health-one?${__url_time_range}&${datasource:queryparam}&var-cluster=${__field.labels.cluster}&var-namespace=${__field.labels.namespace}&var-hpa=${__field.labels.horizontalpodautoscaler}"
                }
              ]
            },
            "overrides": []
          }
        },
        {
          "id": 12,
          "type": "timeseries",
          "title": "Flapping",
          "description": "Changes of direction within the flap window, for the HPAs that flap.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 12, "y": 28, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "max by (cluster, namespace, horizontalpodautoscaler) ((hpa_health_direction_changes{cluster=~\"$cluster\", namespace=~\"$namespace\", horizontalpodautoscaler=~\"$hpa\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) and hpa_health_flapping == 1)",
              "legendFormat": "{{cluster}} {{namespace}}/{{horizontalpodautoscaler}}"
            }
          ],
          "fieldConfig": {
            "defaults": {
              "decimals": 0,
              "min": 0,
              "custom": { "lineInterpolation": "stepAfter" },
              "links": [
                {
                  "title": "This HPA",
                  "url": "/d/hpa-health-one?${__url_time_range}&${datasource:queryparam}&var-cluster=${__field.labels.cluster}&var-namespace=${__field.labels.namespace}&var-hpa=${__field.labels.horizontalpodautoscaler}"
                }
              ]
            },
            "overrides": []
          }
        },
        {
          "id": 16,
          "type": "table",
          "title": "Cores, by team",
          "description": "Means over the reviewed past, by the copied label. What ending a risk costs is taken off the saving. Empty without the nightly review.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 36, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum by ($label) (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_requested_cores{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) * on (cluster, namespace, horizontalpodautoscaler) group_left ($label) topk by (cluster, namespace, horizontalpodautoscaler) (1, hpa_health_labels) or on (cluster, namespace, horizontalpodautoscaler) max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_requested_cores{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "instant": true,
              "format": "table"
            },
            {
              "refId": "B",
              "expr": "sum by ($label) (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_used_cores{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) * on (cluster, namespace, horizontalpodautoscaler) group_left ($label) topk by (cluster, namespace, horizontalpodautoscaler) (1, hpa_health_labels) or on (cluster, namespace, horizontalpodautoscaler) max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_used_cores{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "instant": true,
              "format": "table"
            },
            {
              "refId": "C",
              "expr": "sum by ($label) (max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_saving_cores{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) * on (cluster, namespace, horizontalpodautoscaler) group_left ($label) topk by (cluster, namespace, horizontalpodautoscaler) (1, hpa_health_labels) or on (cluster, namespace, horizontalpodautoscaler) max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_saving_cores{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}))",
              "instant": true,
              "format": "table"
            }
          ],
          "transformations": [
            { "id": "merge", "options": {} },
            {
              "id": "organize",
              "options": {
                "excludeByName": { "Time": true },
                "renameByName": { "Value #A": "Requested", "Value #B": "Used", "Value #C": "To be saved" }
              }
            }
          ],
          "fieldConfig": { "defaults": { "decimals": 1 }, "overrides": [] }
        },
        {
          "id": 17,
          "type": "table",
          "title": "HPAs at risk",
          "description": "Overloaded for over 1% of the reviewed past. kubectl get hpareview shows the change that ends it.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 12, "y": 36, "w": 12, "h": 8 },
          "targets": [
            {
              "refId": "A",
              "expr": "max by (cluster, namespace, horizontalpodautoscaler) (hpa_health_review_at_risk{cluster=~\"$cluster\", namespace=~\"$namespace\"} unless on (cluster, namespace, horizontalpodautoscaler) hpa_health_labels{$label!~\"$value\"}) == 1",
              "instant": true,
              "format": "table"
            }
          ],
          "transformations": [
            {
              "id": "organize",
              "options": {
                "excludeByName": { "Time": true, "Value": true },
                "indexByName": { "cluster": 0, "namespace": 1, "horizontalpodautoscaler": 2 }
              }
            }
          ],
          "fieldConfig": {
            "defaults": {},
            "overrides": [
              {
                "matcher": { "id": "byName", "options": "horizontalpodautoscaler" },
                "properties": [
                  {
                    "id": "links",
                    "value": [
                      {
                        "title": "This HPA",
                        "url": "/d/hpa-health-one?${__url_time_range}&${datasource:queryparam}&var-cluster=${__data.fields.cluster}&var-namespace=${__data.fields.namespace}&var-hpa=${__data.fields.horizontalpodautoscaler}"
                      }
                    ]
                  }
                ]
              }
            ]
          }
        },
        {
          "id": 13,
          "type": "timeseries",
          "title": "Operator: reconciles",
          "description": "Reconciles and failed reconciles a second.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 44, "w": 8, "h": 7 },
          "targets": [
            {
              "refId": "A",
              "expr": "sum(rate(hpa_health_reconciles_total{cluster=~\"$cluster\"}[$__rate_interval]))",
              "legendFormat": "all"
            },
            {
              "refId": "B",
              "expr": "sum(rate(hpa_health_reconcile_errors_total{cluster=~\"$cluster\"}[$__rate_interval]))",
              "legendFormat": "failed"
            }
          ],
          "fieldConfig": { "defaults": { "unit": "ops" }, "overrides": [] }
        },
        {
          "id": 14,
          "type": "timeseries",
          "title": "Operator: queue depth",
          "description": "HPAs that wait for a reconcile.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 8, "y": 44, "w": 8, "h": 7 },
          "targets": [
            { "refId": "A", "expr": "sum(hpa_health_queue_depth{cluster=~\"$cluster\"})", "legendFormat": "waiting" }
          ],
          "fieldConfig": {
            "defaults": { "decimals": 0, "min": 0, "custom": { "lineInterpolation": "stepAfter" } },
            "overrides": []
          }
        },
        {
          "id": 15,
          "type": "timeseries",
          "title": "Operator: silence of each watch",
          "description": "The time since the API server last answered. A quiet watch hears from it about once a minute.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 16, "y": 44, "w": 8, "h": 7 },
          "targets": [
            {
              "refId": "A",
              "expr": "time() - min by (cluster, resource) (hpa_health_informer_last_contact_timestamp_seconds{cluster=~\"$cluster\"} > 0)",
              "legendFormat": "{{cluster}} {{resource}}"
            }
          ],
          "fieldConfig": { "defaults": { "unit": "s" }, "overrides": [] }
        }
      ]
    }
  hpa-health-one.json: |
    {
      "uid": "hpa-health-one",
      "title": "HPA health: one HPA",
      "tags": ["kubernetes", "autoscaling"],
      "schemaVersion": 39,
      "refresh": "1m",
      "time": { "from": "now-6h", "to": "now" },
      "templating": {
        "list": [
          { "name": "datasource", "label": "Data source", "type": "datasource", "query": "prometheus" },
          {
            "name": "cluster",
            "label": "Cluster",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_leader, cluster)",
            "refresh": 2,
            "sort": 1
          },
          {
            "name": "namespace",
            "label": "Namespace",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_state{cluster=\"$cluster\"}, namespace)",
            "refresh": 2,
            "sort": 1
          },
          {
            "name": "hpa",
            "label": "HPA",
            "type": "query",
            "datasource": { "type": "prometheus", "uid": "${datasource}" },
            "query": "label_values(hpa_health_state{cluster=\"$cluster\", namespace=\"$namespace\"}, horizontalpodautoscaler)",
            "refresh": 2,
            "sort": 1
          }
        ]
      },
      "panels": [
        {
          "id": 1,
          "type": "state-timeline",
          "title": "State",
          "description": "A row for each state that it has had.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 0, "w": 24, "h": 5 },
          "targets": [
            {
              "refId": "A",
              "expr": "max by (state) (hpa_health_state{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "{{state}}"
            }
          ],
          "options": { "showValue": "never", "mergeValues": true, "legend": { "showLegend": false } },
          "fieldConfig": {
            "defaults": { "color": { "mode": "palette-classic" } },
            "overrides": [
              {
                "matcher": { "id": "byName", "options": "Healthy" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "green" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Pending" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "blue" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Inactive" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "gray" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Degraded" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "orange" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Failing" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "red" } }]
              },
              {
                "matcher": { "id": "byName", "options": "Unknown" },
                "properties": [{ "id": "color", "value": { "mode": "fixed", "fixedColor": "purple" } }]
              }
            ]
          }
        },
        {
          "id": 2,
          "type": "state-timeline",
          "title": "Reason",
          "description": "The root cause of a fault, or what a healthy HPA was doing.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 5, "w": 24, "h": 7 },
          "targets": [
            {
              "refId": "A",
              "expr": "max by (reason) (hpa_health_reason{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "{{reason}}"
            }
          ],
          "options": { "showValue": "never", "mergeValues": true, "legend": { "showLegend": false } },
          "fieldConfig": { "defaults": { "color": { "mode": "palette-classic" } }, "overrides": [] }
        },
        {
          "id": 3,
          "type": "timeseries",
          "title": "Replicas",
          "description": "Needed is what the load calls for before any limit, and is absent while that cannot be known.",
          "datasource": { "type": "prometheus", "uid": "${datasource}" },
          "gridPos": { "x": 0, "y": 12, "w": 24, "h": 11 },
          "targets": [
            {
              "refId": "A",
              "expr": "max(hpa_health_ready_replicas{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "ready"
            },
            {
              "refId": "B",
              "expr": "max(hpa_health_asked_replicas{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "asked"
            },
            {
              "refId": "C",
              "expr": "max(hpa_health_needed_replicas{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "needed"
            },
            {
              "refId": "D",
              "expr": "max(hpa_health_min_replicas{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "min"
            },
            {
              "refId": "E",
              "expr": "max(hpa_health_max_replicas{cluster=\"$cluster\", namespace=\"$namespace\", horizontalpodautoscaler=\"$hpa\"})",
              "legendFormat": "max"
            }
          ],
          "fieldConfig": {
            "defaults": { "decimals": 0, "min": 0, "custom": { "lineInterpolation": "stepAfter" } },
            "overrides": [
              {
                "matcher": { "id": "byRegexp", "options": "^(min|max)$" },
                "properties": [
                  { "id": "color", "value": { "mode": "fixed", "fixedColor": "gray" } },
                  { "id": "custom.lineStyle", "value": { "fill": "dash", "dash": [8, 8] } }
                ]
              }
            ]
          }
        }
      ],
      "links": [{ "title": "All HPAs", "type": "link", "url": "/d/hpa-health", "keepTime": true }]
    }
