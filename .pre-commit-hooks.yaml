- id: hpa-health
  name: hpa-health
  description: Finds the HorizontalPodAutoscalers and ScaledObjects that could not follow their load.
  language: node
  # An HPA and its target are often in different files, so it reads folders and not just the changed files.
  entry: hpa-health check
  args: [-f, .]
  pass_filenames: false
  files: \.(ya?ml|json)$
