{{- if .Values.monitoring.prometheusRule.enabled }}
{{- $repository := .Values.monitoring.prometheusRule.repositoryUrl | trimSuffix "/" }}
{{- $rules := include "sidecanary.file" (list . "rules.yaml") | fromYaml }}
{{- /* With no sidecar at all an alert has no namespace, and an AlertmanagerConfig would not route it. */}}
{{- $home := include "sidecanary.namespaces" . | fromJsonArray | first }}
{{- range $rules.groups }}{{ range .rules }}
  {{- if and .alert $repository }}{{ $_ := set .annotations "runbook_url" (print $repository "/" .annotations.runbook_url) }}{{ end }}
  {{- if and .alert (contains "absent(" .expr) }}{{ $_ := set .labels "namespace" (printf "{{ or $labels.namespace %q }}" $home) }}{{ end }}
{{- end }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "sidecanary.fullname" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "sidecanary.monitoringLabels" . | nindent 4 }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}
