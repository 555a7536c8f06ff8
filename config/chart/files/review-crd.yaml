# Generated from crds/hpareviews.hpahealth.dev.yaml by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hpareviews.hpahealth.dev
spec:
  group: hpahealth.dev
  scope: Namespaced
  names:
    kind: HpaReview
    listKind: HpaReviewList
    plural: hpareviews
    singular: hpareview
  versions:
    - name: v1alpha1
      served: true
      storage: true
      # There is no status subresource, so a review is written in one request and is never half there.
      additionalPrinterColumns:
        - { name: At-Risk, type: boolean, jsonPath: .status.atRisk }
        - { name: Peak-Factor, type: number, jsonPath: .status.peakFactor }
        - { name: Cores, type: number, jsonPath: .status.summary.requestedCores }
        - { name: Used, type: number, jsonPath: .status.summary.usedCores }
        - { name: Saves, type: number, jsonPath: .status.summary.savedCores }
        - { name: Advice, type: string, jsonPath: .status.summary.advice }
        - { name: Reviewed, type: date, jsonPath: .status.reviewedAt }
      schema:
        openAPIV3Schema:
          type: object
          description: >-
            Says, from its own past, whether the HorizontalPodAutoscaler (HPA) of the same namespace and name is at
            risk, what it wastes, and what to change. `hpa-health tune --publish` writes it, and it is deleted with its
            HPA.
          required: [status]
          properties:
            apiVersion:
              type: string
              description: The group and version of this schema.
            kind:
              type: string
              description: Always HpaReview.
            metadata:
              type: object
            status:
              type: object
              description: >-
                The HPA's item of `hpa-health tune -o json`, cut to the recommended option. It has all of that item's
                fields, of which the main ones are described here.
              x-kubernetes-map-type: atomic
              x-kubernetes-preserve-unknown-fields: true
              required: [reviewedAt, target, summary, options]
              properties:
                reviewedAt:
                  type: string
                  format: date-time
                  description: When the review was made. It stays as it is while Prometheus fails.
                target:
                  type: object
                  description: What the HPA scaled at that time.
                  required: [kind, name]
                  properties:
                    kind: { type: string, description: Such as Deployment. }
                    name: { type: string, description: Its name. }
                summary:
                  type: object
                  description: The columns of kubectl get. The cores are rounded, and absent where they are not known.
                  required: [advice]
                  properties:
                    advice: { type: string, description: "The recommended change, or why there is none." }
                    requestedCores: { type: number, description: "The cores that the pods requested, on average." }
                    usedCores: { type: number, description: "The cores that they used, on average." }
                    savedCores: { type: number, description: What the change saves. Negative where it costs. }
                outcome:
                  type: string
                  description: Improvable, KeepAsIs or CannotTell.
                message:
                  type: string
                  description: The whole answer in one line, for people. Its wording may change.
                atRisk:
                  type: boolean
                  description: >-
                    Whether its pods were above their ceiling for over 1% of the time. Absent where its past could not
                    be replayed.
                peakFactor:
                  type: number
                  nullable: true
                  description: The multiple of its peak load that it carries on target, under its maximum and quotas.
                peakLoads:
                  type: array
                  description: The highest load of each metric that the pods share. `hpa-health headroom` starts there.
                  items:
                    type: object
                    required: [type, metric, total]
                    properties:
                      type: { type: string, description: "The metric's type, such as Resource." }
                      metric: { type: string, description: "Its name, such as cpu." }
                      container: { type: string, description: For a ContainerResource metric. }
                      total: { type: number, description: "Over all pods, in the metric's unit, such as cores." }
                recommended:
                  type: string
                  description: The goal of the option to take. Absent where there is none.
                options:
                  type: array
                  maxItems: 1
                  description: That option, with its changes, saving and patches. `hpa-health fix` puts it into Git.
                  items: { type: object, x-kubernetes-preserve-unknown-fields: true }
                pastChanges:
                  type: array
                  description: >-
                    Each change of the settings in the history, oldest first, with its verdict: Helped, Hurt, NoEffect
                    or TooEarly.
                  items: { type: object, x-kubernetes-preserve-unknown-fields: true }
