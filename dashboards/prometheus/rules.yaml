# Written by `python -m dashboards.generate` from dashboards/alerts/. docs/alerts.md says how to use it.
groups:
- name: sidecanary-replicas
  rules:
  - record: sidecanary:replica:info
    expr: |-
      topk by (job, instance, pod) (1, group by (namespace, scope, job, instance, pod) (
        sidecanary_scope_info
        or on (job, instance, pod) last_over_time(sidecanary_scope_info[6h])
        or on (job, instance, pod) (sidecanary_build_info or sidecanary_calls_total)
      ))
  - record: sidecanary:scope_seen:timestamp_seconds
    expr: group by (namespace, scope) (sidecanary_scope_info) * time()
  - alert: SidecanarySidecarGone
    expr: |-
      (last_over_time(sidecanary:scope_seen:timestamp_seconds[1d]) unless sidecanary:scope_seen:timestamp_seconds)
      or on () 0 * absent({__name__=~"sidecanary_.+"})
    for: 5m
    keep_firing_for: 1m
    labels:
      severity: ticket
    annotations:
      summary: No sidecar{{ with $labels.scope }} of scope {{ . }}{{ end }} is being scraped.
      description: '{{ if $value }}The last replica was seen at {{ ($value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}None has been seen for a day or more{{ end }}. No other alert can fire for it.'
      command: '{{ with $labels.namespace }}kubectl get pods -n {{ . }}{{ else }}curl -s 127.0.0.1:9841/readyz{{ end }}'
      runbook_url: docs/runbooks.md#sidecanarysidecargone
  - alert: SidecanaryWorkerDown
    expr: |-
      count by (namespace, scope) (
      ((sidecanary_worker_up == 0 and sidecanary_worker_up offset 1m == 0) or increase(sidecanary_worker_restarts_total[15m]) > 3) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: A worker of scope {{ $labels.scope }} is down.
      description: On {{ $value | printf "%.0f" }} of {{ range query (printf `count((sidecanary_build_info) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q})` $labels.namespace $labels.scope) }}{{ .Value | printf "%.0f" }}{{ end }} replicas, since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryWorkerDown",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}, the worker is dead or keeps restarting. Its metrics are the last that it sent. Calls are still forwarded.
      command: '{{ with query (printf `(sidecanary_worker_up == 0 or increase(sidecanary_worker_restarts_total[15m]) > 3) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_(worker_up|worker_restarts)'''
      runbook_url: docs/runbooks.md#sidecanaryworkerdown
  - alert: SidecanaryStoreDown
    expr: |-
      count by (namespace, scope) (
      ((sidecanary_store_up == 0 and sidecanary_store_up offset 1m == 0) or max_over_time(sidecanary_traffic_store_up[1m]) == 0 unless on (job, instance) sidecanary_store_up) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: The store of scope {{ $labels.scope }} is down.
      description: On {{ $value | printf "%.0f" }} of {{ range query (printf `count((sidecanary_build_info) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q})` $labels.namespace $labels.scope) }}{{ .Value | printf "%.0f" }}{{ end }} replicas, since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryStoreDown",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}, the store cannot be read or written, so they run no probes. Calls are still forwarded.
      command: '{{ with query (printf `(sidecanary_store_up == 0 or max_over_time(sidecanary_traffic_store_up[1m]) == 0 unless on (job, instance) sidecanary_store_up) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary status'
      runbook_url: docs/runbooks.md#sidecanarystoredown
  - alert: SidecanaryReloadFailed
    expr: |-
      count by (namespace, scope) (
      ((sidecanary_config_last_reload_successful == 0 and sidecanary_config_last_reload_successful offset 1m == 0)) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: The config of scope {{ $labels.scope }} does not load.
      description: On {{ $value | printf "%.0f" }} of {{ range query (printf `count((sidecanary_build_info) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q})` $labels.namespace $labels.scope) }}{{ .Value | printf "%.0f" }}{{ end }} replicas, since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryReloadFailed",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}, the last good config is in use. A replica that restarts will not come up.
      command: '{{ with query (printf `(sidecanary_config_last_reload_successful == 0) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary check'
      runbook_url: docs/runbooks.md#sidecanaryreloadfailed
  - alert: SidecanaryNotObserving
    expr: |-
      count by (namespace, scope) (
      ((sidecanary_observing == 0 and sidecanary_observing offset 1m == 0)) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: Observation is off in scope {{ $labels.scope }}.
      description: 'On {{ $value | printf "%.0f" }} of {{ range query (printf `count((sidecanary_build_info) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q})` $labels.namespace $labels.scope) }}{{ .Value | printf "%.0f" }}{{ end }} replicas, since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryNotObserving",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}, the config has `observe: false`, so no call is counted.'
      command: '{{ with query (printf `(sidecanary_observing == 0) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_(observing|config_last_reload)'''
      runbook_url: docs/runbooks.md#sidecanarynotobserving
  - alert: SidecanaryCAExpiring
    expr: min by (namespace, scope) (sidecanary_ca_expiry_timestamp_seconds * on (job, instance, pod) group_left (scope) sidecanary:replica:info) < time() + 30 * 86400
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: The CA of scope {{ $labels.scope }} expires within 30 days.
      description: The HTTPS_PROXY door's CA is valid until {{ ($value | toTime).Format "2006-01-02 15:04 UTC" }}. After that, its calls go unobserved.
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_ca_expiry'''
      runbook_url: docs/runbooks.md#sidecanarycaexpiring
- name: sidecanary-targets
  rules:
  - record: sidecanary:drift_level:max
    expr: |-
      max by (namespace, scope, target) (sidecanary_drift_level unless on (job, instance, pod) (sidecanary_worker_up == 0 or sidecanary_store_up == 0))
      or 0 * max by (namespace, scope, target) (sidecanary_verdict{verdict="learning"} == 1 unless on (job, instance, pod) (sidecanary_worker_up == 0 or sidecanary_store_up == 0))
      or max by (namespace, scope, target) (sidecanary_drift_level)
      or (
        last_over_time(sidecanary:drift_level:max[15m])
        and on (namespace, scope, target) sidecanary_target_info and on (namespace, scope) sidecanary_store_up == 0
      )
  - alert: SidecanaryModelDrift
    expr: last_over_time(sidecanary:drift_level:max[15m]) >= 2
    keep_firing_for: 1m
    labels:
      severity: page
    annotations:
      summary: The model behind {{ $labels.scope }}/{{ $labels.target }} has changed.
      description: 'Answers have departed from the baseline{{ range query (printf `max(sidecanary_drift_onset_timestamp_seconds{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }} since {{ (.Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ end }}.{{ range query (printf `min(sidecanary_stability_ratio{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }} Stability is {{ .Value | humanizePercentage }}.{{ end }}{{ range query (printf `100 * max by (channel, category, direction) (abs(sidecanary_finding_deviation_ratio{namespace=%q,scope=%q,target=%q}))` $labels.namespace $labels.scope $labels.target) | sortByLabel "channel" }} {{ .Labels.channel }} ({{ .Labels.category }}): {{ .Labels.direction }} by {{ .Value | printf "%.0f" }} points.{{ if eq .Labels.channel "identity" }} That is the served model, the billed tokens or the schema.{{ end }}{{ end }}'
      command: '{{ with query (printf `sidecanary_target_info{namespace=%q,scope=%q,target=%q}` $labels.namespace $labels.scope $labels.target) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary status --target {{ $labels.target }}'
      runbook_url: docs/runbooks.md#sidecanarymodeldrift
  - alert: SidecanaryModelDriftWarning
    expr: last_over_time(sidecanary:drift_level:max[15m]) >= 1
    keep_firing_for: 1m
    labels:
      severity: ticket
    annotations:
      summary: The model behind {{ $labels.scope }}/{{ $labels.target }} is drifting.
      description: 'Answers have departed from the baseline{{ range query (printf `max(sidecanary_drift_onset_timestamp_seconds{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }} since {{ (.Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ end }}.{{ range query (printf `min(sidecanary_stability_ratio{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }} Stability is {{ .Value | humanizePercentage }}.{{ end }}{{ range query (printf `100 * max by (channel, category, direction) (abs(sidecanary_finding_deviation_ratio{namespace=%q,scope=%q,target=%q}))` $labels.namespace $labels.scope $labels.target) | sortByLabel "channel" }} {{ .Labels.channel }} ({{ .Labels.category }}): {{ .Labels.direction }} by {{ .Value | printf "%.0f" }} points.{{ if eq .Labels.channel "identity" }} That is the served model, the billed tokens or the schema.{{ end }}{{ end }}'
      command: '{{ with query (printf `sidecanary_target_info{namespace=%q,scope=%q,target=%q}` $labels.namespace $labels.scope $labels.target) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary status --target {{ $labels.target }}'
      runbook_url: docs/runbooks.md#sidecanarymodeldriftwarning
  - record: sidecanary:target:info
    expr: topk by (namespace, scope, target) (1, group by (namespace, scope, target, route) (sidecanary_target_info))
  - record: sidecanary:last_sight:timestamp_seconds
    expr: |-
      max by (namespace, scope, target) (sidecanary_last_conclusive_round_timestamp_seconds)
      or (last_over_time(sidecanary:last_sight:timestamp_seconds[1h]) and on (namespace, scope, target) sidecanary:target:info)
      or group by (namespace, scope, target) (sidecanary:target:info) * time()
  - alert: SidecanaryNoConclusiveRound
    expr: |-
      (
        time() - sidecanary:last_sight:timestamp_seconds > 3 * max by (namespace, scope, target) (sidecanary_round_interval_seconds) + 10 * 60
        or max by (namespace, scope, target) (sidecanary_last_round_timestamp_seconds) - sidecanary:last_sight:timestamp_seconds > 3 * max by (namespace, scope, target) (sidecanary_round_interval_seconds) + 1 * 60
      ) * on (namespace, scope, target) group_left (route) sidecanary:target:info
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: Probes of {{ $labels.scope }}/{{ $labels.target }} cannot see the model.
      description: '{{ range query (printf `max(sidecanary_last_conclusive_round_timestamp_seconds{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}The last conclusive round was at {{ (.Value | toTime).Format "2006-01-02 15:04 UTC" }}.{{ else }}No round has been conclusive yet.{{ end }}{{ range query (printf `max(sidecanary_round_interval_seconds{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }} One is due every {{ .Value | humanizeDuration }}.{{ end }} A change would go unnoticed.{{ range query (printf `group by (kind) (sidecanary_notice{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) | sortByLabel "kind" }} Notice: {{ .Labels.kind }}.{{ end }}'
      command: '{{ with query (printf `sidecanary_target_info{namespace=%q,scope=%q,target=%q}` $labels.namespace $labels.scope $labels.target) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary status --target {{ $labels.target }}'
      runbook_url: docs/runbooks.md#sidecanarynoconclusiveround
  - alert: SidecanaryLearningTooLong
    expr: |-
      (
        min by (namespace, scope, target) (sidecanary_learning_since_timestamp_seconds) < time() - 150 * max by (namespace, scope, target) (sidecanary_round_interval_seconds) - 60 * 60
      ) * on (namespace, scope, target) group_left (route) sidecanary:target:info
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: '{{ $labels.scope }}/{{ $labels.target }} is still learning its baseline.'
      description: It has been learning since {{ ($value | toTime).Format "2006-01-02 15:04 UTC" }}. {{ range query (printf `max(sidecanary_baseline_probes{state="learning",namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}{{ .Value | printf "%.0f" }}{{ end }} probes have no baseline and cannot show a change; {{ range query (printf `max(sidecanary_baseline_probes{state="frozen",namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}{{ .Value | printf "%.0f" }}{{ end }} have one.
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary baseline show --target {{ $labels.target }}'
      runbook_url: docs/runbooks.md#sidecanarylearningtoolong
  - alert: SidecanaryBaselineLost
    expr: max by (namespace, scope, target) (sidecanary_notice{kind="baseline_lost"})
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: The baseline of {{ $labels.scope }}/{{ $labels.target }} is lost.
      description: The store has lacked the baseline of {{ range query (printf `max(sidecanary_baseline_probes{state="lost",namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}{{ .Value | printf "%.0f" }}{{ end }} probes since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryBaselineLost",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}. It is not relearned unasked.
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary baseline show --target {{ $labels.target }}'
      runbook_url: docs/runbooks.md#sidecanarybaselinelost
  - alert: SidecanaryBudgetSpent
    expr: max by (namespace, scope, target) (sidecanary_notice{kind="budget_spent"})
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: Probes of {{ $labels.scope }}/{{ $labels.target }} have spent the day's budget.
      description: With {{ range query (printf `max(sidecanary_budget_spent_tokens{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}{{ .Value | printf "%.0f" }}{{ end }} of {{ range query (printf `max(sidecanary_budget_limit_tokens{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}{{ .Value | printf "%.0f" }}{{ end }} tokens spent, probes have been stopped since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryBudgetSpent",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}. They resume at 00:00 UTC.
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary check'
      runbook_url: docs/runbooks.md#sidecanarybudgetspent
  - alert: SidecanaryProbeKeyRejected
    expr: max by (namespace, scope, target) (sidecanary_notice{kind="key_rejected"})
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: The probes' key for {{ $labels.scope }}/{{ $labels.target }} does not work.
      description: The key has been rejected or unreadable since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryProbeKeyRejected",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}. {{ range query (printf `max(sidecanary_last_conclusive_round_timestamp_seconds{namespace=%q,scope=%q,target=%q})` $labels.namespace $labels.scope $labels.target) }}The last conclusive round was at {{ (.Value | toTime).Format "2006-01-02 15:04 UTC" }}.{{ else }}No round has been conclusive yet.{{ end }}
      command: '{{ with query (printf `sidecanary_target_info{namespace=%q,scope=%q,target=%q}` $labels.namespace $labels.scope $labels.target) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary status --target {{ $labels.target }}'
      runbook_url: docs/runbooks.md#sidecanaryprobekeyrejected
  - alert: SidecanarySuiteInvalid
    expr: count by (namespace, scope, target) (sidecanary_target_config_ok == 0)
    for: 1m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: A suite or the pinned baseline of {{ $labels.scope }}/{{ $labels.target }} does not load.
      description: It has failed since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanarySuiteInvalid",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}, on {{ $value | printf "%.0f" }} of the replicas. They use the last good one, or do not probe.
      command: '{{ with query (printf `sidecanary_target_config_ok{namespace=%q,scope=%q,target=%q} == 0` $labels.namespace $labels.scope $labels.target) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary check'
      runbook_url: docs/runbooks.md#sidecanarysuiteinvalid
  - record: sidecanary:target_seen:timestamp_seconds
    expr: group by (namespace, scope, target) (sidecanary_target_info) * time()
  - alert: SidecanaryTargetGone
    expr: |-
      (last_over_time(sidecanary:target_seen:timestamp_seconds[6h]) unless sidecanary:target_seen:timestamp_seconds)
      and on (namespace, scope) sidecanary_scope_info
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: No replica probes {{ $labels.scope }}/{{ $labels.target }} any more.
      description: The target was last seen at {{ ($value | toTime).Format "2006-01-02 15:04 UTC" }}. Its scope still has replicas.
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary check'
      runbook_url: docs/runbooks.md#sidecanarytargetgone
- name: sidecanary-calls
  rules:
  - record: sidecanary:calls:increase5m
    expr: |-
      sum by (namespace, scope, route, model, tier, outcome) (
      increase(sidecanary_calls_total{source="production"}[5m]) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
  - record: sidecanary:provider_failures:ratio5m
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase5m{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"})
      / (sum by (namespace, scope, route, model) (sidecanary:calls:increase5m) > 0)
  - record: sidecanary:calls:increase30m
    expr: |-
      sum by (namespace, scope, route, model, tier, outcome) (
      increase(sidecanary_calls_total{source="production"}[30m]) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
  - record: sidecanary:provider_failures:ratio30m
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"})
      / (sum by (namespace, scope, route, model) (sidecanary:calls:increase30m) > 0)
  - record: sidecanary:calls:increase1h
    expr: |-
      sum by (namespace, scope, route, model, tier, outcome) (
      increase(sidecanary_calls_total{source="production"}[1h]) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
  - record: sidecanary:provider_failures:ratio1h
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase1h{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"})
      / (sum by (namespace, scope, route, model) (sidecanary:calls:increase1h) > 0)
  - record: sidecanary:calls:increase6h
    expr: |-
      sum by (namespace, scope, route, model, tier, outcome) (
      increase(sidecanary_calls_total{source="production"}[6h]) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
  - record: sidecanary:provider_failures:ratio6h
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase6h{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"})
      / (sum by (namespace, scope, route, model) (sidecanary:calls:increase6h) > 0)
  - alert: SidecanaryProviderOutage
    expr: |-
      sum by (namespace, scope, route, model, outcome) (sidecanary:calls:increase5m{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"}) / on (namespace, scope, route, model) group_left () sum by (namespace, scope, route, model) (sidecanary:calls:increase5m)
      > on (namespace, scope, route, model) group_left () 0.1 * (
        sidecanary:provider_failures:ratio5m > 0.144
        and sidecanary:provider_failures:ratio1h > 0.144
        and sum by (namespace, scope, route, model) (sidecanary:calls:increase1h{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"}) >= 10
      )
    for: 30s
    keep_firing_for: 10m
    labels:
      severity: page
    annotations:
      summary: 'The provider is failing calls to {{ $labels.model }} on {{ $labels.route }}: {{ $labels.outcome }}.'
      description: '{{ $value | humanizePercentage }} of production calls in the last 5m ended as {{ $labels.outcome }}. The provider failed {{ range query (printf `sidecanary:provider_failures:ratio1h{namespace=%q,scope=%q,route=%q,model=%q}` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | humanizePercentage }}{{ end }} of {{ range query (printf `sum by (namespace, scope, route, model) (sidecanary:calls:increase1h{namespace=%q,scope=%q,route=%q,model=%q})` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | printf "%.0f" }}{{ end }} calls in the last 1h. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryProviderOutage",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanaryprovideroutage
  - alert: SidecanaryProviderDegraded
    expr: |-
      sum by (namespace, scope, route, model, outcome) (sidecanary:calls:increase30m{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"}) / on (namespace, scope, route, model) group_left () sum by (namespace, scope, route, model) (sidecanary:calls:increase30m)
      > on (namespace, scope, route, model) group_left () 0.1 * (
        sidecanary:provider_failures:ratio30m > 0.03
        and sidecanary:provider_failures:ratio6h > 0.03
        and sum by (namespace, scope, route, model) (sidecanary:calls:increase6h{outcome=~"rate_limited|quota_exhausted|overloaded|server_error|timeout|connect_error|stream_error|cut_off"}) >= 10
      )
    for: 15m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: 'The provider keeps failing some calls to {{ $labels.model }} on {{ $labels.route }}: {{ $labels.outcome }}.'
      description: '{{ $value | humanizePercentage }} of production calls in the last 30m ended as {{ $labels.outcome }}. The provider failed {{ range query (printf `sidecanary:provider_failures:ratio6h{namespace=%q,scope=%q,route=%q,model=%q}` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | humanizePercentage }}{{ end }} of {{ range query (printf `sum by (namespace, scope, route, model) (sidecanary:calls:increase6h{namespace=%q,scope=%q,route=%q,model=%q})` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | printf "%.0f" }}{{ end }} calls in the last 6h. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryProviderDegraded",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanaryproviderdegraded
  - alert: SidecanaryProxyErrors
    expr: sum by (namespace, scope, route) (sidecanary:calls:increase5m{outcome="proxy_error"}) / sum by (namespace, scope, route) (sidecanary:calls:increase5m) > 0.01
    for: 15m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: The sidecar itself is failing calls on {{ $labels.route }}.
      description: '{{ $value | humanizePercentage }} of production calls in the last 5m ended as proxy_error. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryProxyErrors",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanaryproxyerrors
  - record: sidecanary:usual_refusals:ratio1d
    expr: |-
      sum by (namespace, scope, route, model) (sum_over_time(sidecanary:calls:increase30m{outcome=~"refused|filtered"}[1d] offset 30m))
      / (sum by (namespace, scope, route, model) (sum_over_time(sidecanary:calls:increase30m{tier=~"answer|shape"}[1d] offset 30m)) > 0)
  - alert: SidecanaryRefusalsRising
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"refused|filtered"}) / sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{tier=~"answer|shape"})
      > sidecanary:usual_refusals:ratio1d + clamp_max(sidecanary:usual_refusals:ratio1d + 0.02, 0.25)
      and sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"refused|filtered"}) >= 20
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: More answers of {{ $labels.model }} on {{ $labels.route }} are refused or filtered.
      description: '{{ $value | humanizePercentage }} of production''s answers in the last 30m were refused or filtered, against {{ range query (printf `sidecanary:usual_refusals:ratio1d{namespace=%q,scope=%q,route=%q,model=%q}` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | humanizePercentage }}{{ end }} over the day before. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryRefusalsRising",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanaryrefusalsrising
  - record: sidecanary:usual_truncations:ratio1d
    expr: |-
      sum by (namespace, scope, route, model) (sum_over_time(sidecanary:calls:increase30m{outcome=~"truncated|reasoning_exhausted"}[1d] offset 30m))
      / (sum by (namespace, scope, route, model) (sum_over_time(sidecanary:calls:increase30m{tier=~"answer|shape"}[1d] offset 30m)) > 0)
  - alert: SidecanaryTruncationsRising
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"truncated|reasoning_exhausted"}) / sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{tier=~"answer|shape"})
      > sidecanary:usual_truncations:ratio1d + clamp_max(sidecanary:usual_truncations:ratio1d + 0.02, 0.25)
      and sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"truncated|reasoning_exhausted"}) >= 20
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: More answers of {{ $labels.model }} on {{ $labels.route }} are cut short by their cap.
      description: '{{ $value | humanizePercentage }} of production''s answers in the last 30m were cut short by their cap, against {{ range query (printf `sidecanary:usual_truncations:ratio1d{namespace=%q,scope=%q,route=%q,model=%q}` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | humanizePercentage }}{{ end }} over the day before. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryTruncationsRising",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanarytruncationsrising
  - record: sidecanary:usual_malformedoutput:ratio1d
    expr: |-
      sum by (namespace, scope, route, model) (sum_over_time(sidecanary:calls:increase30m{outcome=~"malformed_output|empty"}[1d] offset 30m))
      / (sum by (namespace, scope, route, model) (sum_over_time(sidecanary:calls:increase30m{tier=~"answer|shape"}[1d] offset 30m)) > 0)
  - alert: SidecanaryMalformedOutputRising
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"malformed_output|empty"}) / sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{tier=~"answer|shape"})
      > sidecanary:usual_malformedoutput:ratio1d + clamp_max(sidecanary:usual_malformedoutput:ratio1d + 0.02, 0.25)
      and sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome=~"malformed_output|empty"}) >= 20
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: More answers of {{ $labels.model }} on {{ $labels.route }} are malformed or empty.
      description: '{{ $value | humanizePercentage }} of production''s answers in the last 30m were malformed or empty, against {{ range query (printf `sidecanary:usual_malformedoutput:ratio1d{namespace=%q,scope=%q,route=%q,model=%q}` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | humanizePercentage }}{{ end }} over the day before. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryMalformedOutputRising",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanarymalformedoutputrising
  - alert: SidecanarySchemaChanged
    expr: |-
      sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome="schema_changed"}) >= 5
      and sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{outcome="schema_changed"}) / sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{tier=~"answer|shape"}) > 0.01
    for: 30s
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: Responses of {{ $labels.model }} on {{ $labels.route }} have changed their form.
      description: '{{ $value | printf "%.0f" }} of {{ range query (printf `sum by (namespace, scope, route, model) (sidecanary:calls:increase30m{tier=~"answer|shape",namespace=%q,scope=%q,route=%q,model=%q})` $labels.namespace $labels.scope $labels.route $labels.model) }}{{ .Value | printf "%.0f" }}{{ end }} responses in the last 30m could not be read as their API''s. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanarySchemaChanged",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_calls_total.*route="{{ $labels.route }}".* [1-9]'''
      runbook_url: docs/runbooks.md#sidecanaryschemachanged
  - record: sidecanary:served_models:increase30m
    expr: |-
      sum by (namespace, scope, route, model, served_model) (
        increase(sidecanary_served_models_total{source!="mirror",model!~"other|unknown"}[30m]) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      ) > 0
  - record: sidecanary:first_served:timestamp_seconds
    expr: |-
      (last_over_time(sidecanary:first_served:timestamp_seconds[1d]) and last_over_time(sidecanary:served_models:increase30m[3d]))
      or 0 * sidecanary:served_models:increase30m + time()
  - alert: SidecanaryServedModelChanged
    expr: |-
      sidecanary:first_served:timestamp_seconds > time() - 360 * 60
      and sidecanary:first_served:timestamp_seconds > on (namespace, scope, route, model) group_left () min by (namespace, scope, route, model) (sidecanary:first_served:timestamp_seconds) + 10 * 60
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: '{{ $labels.served_model }} has begun to answer calls to {{ $labels.model }} on {{ $labels.route }}.'
      description: It first answered at {{ ($value | toTime).Format "2006-01-02 15:04 UTC" }}. Calls in the last 30m:{{ range query (printf `sidecanary:served_models:increase30m{namespace=%q,scope=%q,route=%q,model=%q}` $labels.namespace $labels.scope $labels.route $labels.model) | sortByLabel "served_model" }} {{ .Value | printf "%.0f" }} by {{ .Labels.served_model }}.{{ end }}
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_served_models_total.*route="{{ $labels.route }}"'''
      runbook_url: docs/runbooks.md#sidecanaryservedmodelchanged
  - record: sidecanary:traffic_drift_level:max
    expr: |-
      max by (namespace, scope, route, model) (
      (sidecanary_traffic_drift_level or 0 * sidecanary_traffic_groups) * on (job, instance, pod) group_left (scope) sidecanary:replica:info
      )
  - alert: SidecanaryTrafficDrift
    expr: last_over_time(sidecanary:traffic_drift_level:max[15m]) >= 1
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: Production's answers from {{ $labels.model }} on {{ $labels.route }} have changed shape.
      description: 'They have departed from their usual shape{{ range query (printf `min((sidecanary_traffic_drift_onset_timestamp_seconds{route=%q,model=%q}) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q})` $labels.route $labels.model $labels.namespace $labels.scope) }} since {{ (.Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ end }}.{{ range query (printf `100 * max by (signal) ((sidecanary_traffic_drift_deviation_ratio{route=%q,model=%q}) and on (job, instance, pod) sidecanary:replica:info{namespace=%q,scope=%q})` $labels.route $labels.model $labels.namespace $labels.scope) | sortByLabel "signal" }} {{ .Labels.signal }}: {{ .Value | printf "%+.0f" }} points.{{ end }} If no probe of this model has moved, suspect the app''s prompts or users first.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- {{ else }}{{ end }}{{ end }}{{ else }}{{ end }}sidecanary status'
      runbook_url: docs/runbooks.md#sidecanarytrafficdrift
  - alert: SidecanaryCallsUnobserved
    expr: |-
      sum by (namespace, scope, route) (sidecanary:calls:increase30m{outcome="unobserved"}) / sum by (namespace, scope, route) (sidecanary:calls:increase30m) > 0.25
      and sum by (namespace, scope, route) (sidecanary:calls:increase30m{outcome="unobserved"}) >= 20
    for: 15m
    keep_firing_for: 5m
    labels:
      severity: ticket
    annotations:
      summary: Many calls on {{ $labels.route }} are not being read.
      description: '{{ $value | humanizePercentage }} of production calls in the last 30m were forwarded unobserved. Over the limit since {{ with query (printf `min(ALERTS_FOR_STATE{alertname="SidecanaryCallsUnobserved",namespace=%q,scope=%q,route=%q,model=%q,target=%q,outcome=%q})` $labels.namespace $labels.scope $labels.route $labels.model $labels.target $labels.outcome) }}{{ ((first .).Value | toTime).Format "2006-01-02 15:04 UTC" }}{{ else }}just now{{ end }}.'
      command: '{{ with query (printf `sidecanary_scope_info{namespace=%q,scope=%q}` $labels.namespace $labels.scope) }}{{ with sortByLabel "instance" . | first }}{{ if .Labels.pod }}kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:{{ reReplaceAll ".*:" "" .Labels.instance }}/proxy{{ else }}curl -s {{ .Labels.instance }}{{ end }}{{ end }}{{ else }}curl -s 127.0.0.1:9841{{ end }}/metrics | grep -E ''^sidecanary_(observer_|calls_total.*outcome="unobserved")'''
      runbook_url: docs/runbooks.md#sidecanarycallsunobserved
