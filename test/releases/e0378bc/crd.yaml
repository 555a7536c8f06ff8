apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hpahealths.hpahealth.dev
spec:
  group: hpahealth.dev
  scope: Namespaced
  names:
    kind: HpaHealth
    listKind: HpaHealthList
    plural: hpahealths
    singular: hpahealth
    shortNames: [hpah]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      selectableFields:
        - jsonPath: .status.state
        - jsonPath: .status.reason
      additionalPrinterColumns:
        - { name: State, type: string, jsonPath: .status.state }
        - { name: Reason, type: string, jsonPath: .status.reason }
        - { name: Ready, type: integer, jsonPath: .status.replicas.ready }
        - { name: Asked, type: integer, jsonPath: .status.replicas.asked }
        - { name: Needed, type: integer, jsonPath: .status.replicas.needed }
        - { name: Max, type: integer, jsonPath: .status.replicas.max }
        - { name: Since, type: date, jsonPath: .status.since }
        - { name: Message, type: string, jsonPath: .status.message }
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            Says whether the HorizontalPodAutoscaler (HPA) of the same namespace and name follows its load, and if not,
            the root cause and the fix. The hpa-health operator creates it, and it is deleted with its HPA. A status is
            only as fresh as the operator's Lease, hpa-health: once that is no longer renewed, the last status stays.
          properties:
            apiVersion:
              type: string
              description: The group and version of this schema.
            kind:
              type: string
              description: Always HpaHealth.
            metadata:
              type: object
            status:
              type: object
              description: >-
                The latest diagnosis. It is written only when it changes, so it is only as fresh as the operator's
                Lease, hpa-health. Edits by hand are overwritten.
              required: [state, reason, message, since, replicas, findings, metrics, conditions, history]
              properties:
                state:
                  type: string
                  enum: [Healthy, Pending, Inactive, Degraded, Failing, Unknown]
                  description: >-
                    Healthy; Pending (too early to say); Inactive (the HPA is switched off); Degraded (it scales, but
                    not as it should); Failing (it cannot follow its load); or Unknown (inputs are stale or unreadable).
                reason:
                  type: string
                  description: >-
                    The root cause, such as MissingRequest, or what a healthy HPA is doing, such as IdleAtMin. Later
                    releases may add reasons.
                message:
                  type: string
                  description: The reason in one sentence, for people. Its wording may change.
                since:
                  type: string
                  format: date-time
                  description: When the reason began.
                replicas:
                  type: object
                  # Else an apply by 0.1.0 leaves a count behind, and it then replaces the status, episodes and all.
                  x-kubernetes-map-type: atomic
                  description: Replica counts. They may trail the gauges, by a minute with the default settings.
                  required: [min, max]
                  properties:
                    ready:
                      type: integer
                      description: How many of the target's own pods are Ready. Absent when that cannot be read.
                    asked:
                      type: integer
                      description: The replicas in the target's spec. Absent when that cannot be read.
                    needed:
                      type: integer
                      description: >-
                        What the load calls for, before minReplicas, maxReplicas and rate limits. Absent when a metric
                        fails, no pod is Ready, a pod that is not new lacks a sample or the HPA's status is stale. It is a
                        lower bound while the pods run at their CPU limit. It is absent too where the reading is no
                        measure of replicas, such as a backlog or one that more pods did not lower.
                    min:
                      type: integer
                      description: The HPA's minReplicas.
                    max:
                      type: integer
                      description: The HPA's maxReplicas.
                findings:
                  type: array
                  x-kubernetes-list-type: atomic
                  description: Every cause that was found, the root cause first.
                  items:
                    type: object
                    required: [reason, severity, message, fix, evidence, since]
                    properties:
                      reason:
                        type: string
                        description: The name of the cause. Later releases may add reasons.
                      severity:
                        type: string
                        enum: [critical, warning, info]
                        description: >-
                          critical makes the state Failing (Unknown for ControllerStalled) and warning makes it
                          Degraded. An info finding is harmless for now, within its grace period, or ignored by the
                          HPA's annotation hpahealth.dev/ignore-reasons.
                      message:
                        type: string
                        description: The cause in one sentence, for people. Its wording may change.
                      fix:
                        type: string
                        description: What to change, and where.
                      patch:
                        type: object
                        description: >-
                          The fix as kubectl patch KIND NAME --type TYPE -p BODY takes it, in the HPA's namespace. Absent
                          where no edit is known to help. The operator never applies it.
                        required: [apiVersion, kind, name, type, body]
                        properties:
                          apiVersion:
                            type: string
                            description: The group and version of the object to edit.
                          kind:
                            type: string
                            description: Its kind. For a generated HPA it is the source, such as a ScaledObject.
                          name:
                            type: string
                            description: Its name.
                          type:
                            type: string
                            enum: [merge, strategic, json]
                            description: The kind of patch.
                          body:
                            type: string
                            description: The patch, as JSON text.
                      evidence:
                        type: array
                        x-kubernetes-list-type: atomic
                        description: The observations that the finding rests on.
                        items:
                          type: string
                      since:
                        type: string
                        format: date-time
                        description: When the cause began.
                metrics:
                  type: array
                  x-kubernetes-list-type: atomic
                  description: One entry for each metric of the HPA.
                  items:
                    type: object
                    required: [type, name, target]
                    properties:
                      type:
                        type: string
                        description: The metric's type in the HPA, such as Resource or External.
                      name:
                        type: string
                        description: The name of the resource or metric.
                      container:
                        type: string
                        description: The container that a ContainerResource metric measures.
                      target:
                        type: string
                        description: The value that the HPA aims for, such as 70% or 500m.
                      cause:
                        type: string
                        description: Why the metric is unknown. Absent while it works.
                      trend:
                        type: string
                        enum: [Flat, Growing]
                        description: >-
                          What the reading has done while above its target: stayed Flat as pods were added, or, for a
                          total, kept Growing as a backlog does. Absent where it has done neither.
                conditions:
                  type: array
                  x-kubernetes-list-type: atomic
                  description: >-
                    Healthy is True in the states Healthy and Inactive, False in Degraded and Failing, and otherwise
                    Unknown. AbleToScale, ScalingActive and ScalingLimited are the HPA's own, but Unknown with the
                    reason Stale where the HPA left an old value standing. MetricsAvailable, when False, has the cause
                    of the unknown metric as its reason. Flapping is True while the HPA flaps.
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type:
                        type: string
                        description: The name of the condition.
                      status:
                        type: string
                        enum: ["True", "False", "Unknown"]
                        description: Whether the condition holds.
                      reason:
                        type: string
                        description: Why it has that status, for programs.
                      message:
                        type: string
                        description: Why it has that status, for people.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                history:
                  type: array
                  x-kubernetes-list-type: atomic
                  maxItems: 100
                  description: The last 100 changes of the target's replicas, oldest first.
                  items:
                    type: object
                    required: [time, from, to, by]
                    properties:
                      time:
                        type: string
                        format: date-time
                        description: When the operator saw the change.
                      from:
                        type: integer
                        description: The replicas before the change.
                      to:
                        type: integer
                        description: The replicas after the change.
                      by:
                        type: string
                        enum: [Autoscaler, Other, Unknown]
                        description: >-
                          Who made the change: the HPA, another writer, or Unknown, as when the operator was not
                          watching at the time.
                      manager:
                        type: string
                        description: The field manager that wrote the change, such as kubectl, where it is known.
                      viaScale:
                        type: boolean
                        description: True where another writer used the scale subresource, as kubectl scale does.
                      generation:
                        type: integer
                        format: int64
                        description: The target's metadata.generation after the change, where it is known.
                      forcedBy:
                        type: string
                        enum: [minReplicas, maxReplicas]
                        description: >-
                          The bound that the replicas were outside of, as after an edit of it. The HPA then moves them
                          whatever the load, which is no flapping.
                episodes:
                  type: array
                  maxItems: 20
                  description: >-
                    The last 20 faults that ended, oldest first. Past that number the oldest of the commonest reason
                    goes.
                  items:
                    type: object
                    required: [reason, state, message, start, end]
                    properties:
                      reason:
                        type: string
                        description: The reason of the finding.
                      state:
                        type: string
                        enum: [Healthy, Pending, Inactive, Degraded, Failing, Unknown]
                        description: The state that it gave the HPA, or would have given as the root cause.
                      message:
                        type: string
                        description: Its message at the worst shortfall, or else its last.
                      start:
                        type: string
                        format: date-time
                        description: When it began.
                      end:
                        type: string
                        format: date-time
                        description: When the operator first saw it gone.
                      needed:
                        type: integer
                        description: The replicas needed at the worst shortfall since the operator last started.
                      ready:
                        type: integer
                        description: The Ready pods at that time.
                overshoot:
                  type: object
                  description: The sizes behind an Overshoot finding. Present only with that finding.
                  required: [before, justified, peak, mechanism]
                  properties:
                    before:
                      type: integer
                      description: The replicas before the rise.
                    justified:
                      type: integer
                      description: The replicas that the load of the established pods called for.
                    peak:
                      type: integer
                      description: The most replicas that were asked for.
                    mechanism:
                      type: string
                      enum: [StartupCPU, StartupMemory, Rollout, ReplayedSpike]
                      description: >-
                        What fed the rise: start-up CPU after Ready, start-up memory, surge or unready pods in a
                        rollout, or a spike that an HPA without behavior replayed.
