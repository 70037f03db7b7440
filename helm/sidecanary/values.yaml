# docs/kubernetes.md is the guide to these values.

image:
  # Required. No image is published: build the Dockerfile, push it, and name it here.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, which must exist in each service's namespace.
  pullSecrets: []

# The apps to watch. Each has a config and a scope of its own, and its pods are labelled `sidecanary/service: NAME`.
# With none, and standalone off, there is one, with the release's name and in the release's namespace.
services: []
#  - name: checkout
#    namespace: shop
#    config:
#      targets:
#        - {name: chat, route: openai, model: gpt-4o, api_key_file: /etc/sidecanary/keys/openai}

injection:
  # Add the sidecar to labelled pods, by a MutatingAdmissionPolicy. Turn it off to use only the named templates.
  enabled: true
  # Warn whoever submits a labelled workload, in any namespace, that names no service of this release.
  warn: true

# ---- From here to `resources`, a service may set each key too. Its mappings replace these key by key. ----

# The config file. The chart sets listen, admin, ui, drain and intercept, and by default scope and store.
# It reloads in running pods, but a change of store, scope or a prefix needs them restarted.
config:
  routes:
    - {name: openai, upstream: "https://api.openai.com"}
    - {name: anthropic, upstream: "https://api.anthropic.com", prefix: /anthropic}
  # With none, nothing is sent or spent.
  targets: []

# Files beside the config, as text, by name: suites, pinned baselines, a route's CA. They reload too.
#   --set-file 'files.support\.yaml=support.yaml'
files: {}

# Your own ConfigMaps, whose keys also become files beside the config. Each must be in the service's namespace.
configMaps: []

# A Secret in the service's namespace, whose keys are the files /etc/sidecanary/keys/KEY. Pods start without it.
keysSecret: sidecanary-keys

# The routes for OpenAI, Anthropic, Gemini and Cohere get their SDKs' variables unasked. This maps more variables to a
# path on the door, or one of those to false, which leaves it unset.
#   LLM_BASE_URL: /internal/v1
baseUrls: {}

# The HTTPS_PROXY door, for apps whose base URL cannot change. Not for the standalone Deployment.
intercept:
  enabled: false
  # A TLS Secret with your CA. Without one, each pod makes its own, whose key never leaves it.
  caSecret: ""
  # Names in `files` of more CAs that the app trusts.
  include: []

# Let EKS's and Azure's webhooks give the sidecar the pod's cloud identity, as `aws: true` needs.
cloudIdentity: false

# More variables for the sidecar, as in a container: an egress proxy, AWS_REGION, a key for api_key_env.
env: []

# From docs/benchmarks.md: 50m is about 200 calls a second, and 192Mi holds both processes with either door.
# The limit adds observe.max_buffered (256 MiB), one large call (128 MiB) and /tmp (64 MiB): raise it with those.
# There is no CPU limit, because a throttled relay delays the app's calls.
resources:
  requests: {cpu: 50m, memory: 192Mi}
  limits: {memory: 640Mi}

# ---- For the whole release. ----

# Pods keep the ports that they were created with.
ports:
  listen: 9840
  admin: 9841
  ui: 9842
  intercept: 9843

# Where admin, and the standalone door, listen. Use "[::]" in an IPv6 cluster.
bindAddress: 0.0.0.0

# Passes the `restricted` Pod Security level. Where the platform assigns the ids, set runAsUser and runAsGroup to null.
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}

# A Deployment and a Service that several apps share. They share its scope too.
standalone:
  enabled: false
  replicas: 2
  # How long open calls have to finish when a pod stops. The grace period follows it.
  drainSeconds: 120
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    # Of one pod. The relay uses one core at most.
    averageCpu: 400m
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  networkPolicy:
    enabled: true
    # Who may call the door, which has no authentication: NetworkPolicy peers. The default is the release's namespace.
    clients:
      - podSelector: {}
  # For the ServiceAccount, as cloud identity needs.
  serviceAccountAnnotations: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Holds baselines, trails and budgets. For your own Redis, turn this off and set config.store.
redis:
  enabled: true
  image: redis:7.4-alpine
  # A Secret with the key `password`, in the release's namespace and in each service's. Without it a password is made
  # once and looked up ever after. Set it wherever the chart is rendered with no cluster, as Argo CD does.
  existingSecret: ""
  # Past this, rounds are refused and nothing is evicted. docs/trail.md gives a target's size a year.
  maxMemory: 256mb
  # The limit leaves room for the copy that rewriting the log can make.
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 640Mi}
  volume:
    size: 2Gi
    # The default is the cluster's.
    storageClass: ""
    existingClaim: ""
  podSecurityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
  # Admit only the services' pods.
  networkPolicy: true
  nodeSelector: {}
  tolerations: []
  affinity: {}

monitoring:
  # On every object below. kube-prometheus-stack selects by the name of its own release.
  labels:
    release: kube-prometheus-stack
  podMonitor:
    enabled: false
    # The rules need a scrape a minute at least.
    interval: 30s
  # The rules cover every namespace, so turn them on in one release.
  prometheusRule:
    enabled: false
    # Where your copy of this repository is browsed, for the alerts' runbook links. Without it they are paths in a clone.
    #   https://git.example.org/sidecanary/blob/main
    repositoryUrl: ""
  alertmanagerConfig:
    enabled: false
    # The default is each service's namespace, because the operator confines a config to alerts from its own.
    namespaces: []
    # Both are required: an AlertmanagerConfig receiver each, without the name.
    #   pages: {pagerdutyConfigs: [{routingKey: {name: pagerduty, key: routing-key}}]}
    pages: {}
    tickets: {}
  dashboards:
    enabled: false
    # The default is the release's.
    namespace: ""
    labels:
      grafana_dashboard: "1"
    annotations: {}
