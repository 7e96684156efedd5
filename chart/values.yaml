image:
  # Required: where you pushed the image that podmedic's Dockerfile builds.
  repository: ''
  # The default is the chart's appVersion. A digest takes its place.
  tag: ''
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What notices and policies call this cluster. State is kept under this name, so keep it the same.
clusterName: ''

# While this is false, podmedic has no right to write, whatever the policies say.
enforce: false
# The actions that RBAC allows once it enforces.
actions: [delete-pod, evict-pod, fail-job, fail-pod]
# If any are listed, RBAC allows writes in these namespaces only. They must exist.
writeNamespaces: []
# Has the cluster refuse any write of podmedic's that those actions would not make.
admissionPolicy: false

# A whole policy file, as YAML here or with --set-file policies=FILE. The default is the built-in policies.
policies: null

# As in a file for "podmedic run --destinations". Each `env` names a key in one of the existingSecrets.
destinations: []
links: []
runbookHosts: []
slackButtons: null
# The names of Secrets in the release's namespace, whose keys become environment variables.
existingSecrets: []

# The most that podmedic asks of the API server, beside its watches. The default is 400.
maxRequestsPerSecond: null

retention: 90d
persistence:
  size: 2Gi
  # The default is the cluster's default StorageClass.
  storageClass: ''
  existingClaim: ''

resources:
  requests: { cpu: 20m, memory: 160Mi }
  limits: { memory: 512Mi }
nodeSelector: {}
tolerations: []
priorityClassName: ''
podLabels: {}
podAnnotations: {}
serviceAccountAnnotations: {}

monitoring:
  byNamespace: false
  # These two need the Prometheus Operator.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # For all three, such as the label by which your Prometheus picks them.
  labels: {}
