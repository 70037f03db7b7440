{{- if .Values.redis.enabled }}
{{- $name := print (include "sidecanary.fullname" .) "-redis" }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" (include "sidecanary.labels" . | fromYaml) }}
{{- $kept := dict "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- $selector := dict "app.kubernetes.io/name" "sidecanary-redis" "app.kubernetes.io/instance" .Release.Name }}
{{- /* A Secret that was made from a file may end in a line break, which the sidecar drops too. */}}
{{- $login := `REDISCLI_AUTH=$(printf %s "$REDISCLI_AUTH" | tr -d '\r\n');` }}
{{- $clients := list }}
{{- range include "sidecanary.services" . | fromJsonArray }}{{ if .bundledRedis }}{{ $clients = append $clients . }}{{ end }}{{ end }}
{{- with .Values.redis }}

{{- if not .existingSecret }}
{{- $password := dig "data" "password" (randAlphaNum 40 | b64enc) (lookup "v1" "Secret" $.Release.Namespace $name) }}
{{- $namespaces := list $.Release.Namespace }}
{{- range $clients }}{{ $namespaces = append $namespaces .namespace }}{{ end }}
{{- range uniq $namespaces }}
---
apiVersion: v1
kind: Secret
metadata: {{- merge (dict "namespace" .) $metadata (ternary $kept dict (eq . $.Release.Namespace)) | toYaml | nindent 2 }}
data:
  password: {{ quote $password }}
{{- end }}
{{- end }}

{{- if not .volume.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- merge (dict) $metadata $kept | toYaml | nindent 2 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with .volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ quote .volume.size }}}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector: {{ toJson $selector }}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {{ toJson $selector }}
  template:
    metadata:
      labels: {{ toJson $selector }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- range $key, $value := merge (dict "securityContext" .podSecurityContext) (pick . "nodeSelector" "tolerations" "affinity") }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: redis
          image: {{ quote .image }}
          command: [sh, -c, {{ print $login ` exec redis-server --requirepass "$REDISCLI_AUTH" "$@"` | quote }}, sh]
          args: [--dir, /data, --appendonly, "yes", --appendfsync, always,
                 --maxmemory, {{ quote .maxMemory }}, --maxmemory-policy, noeviction]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: {{ include "sidecanary.redisSecret" $ | quote }}, key: password}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec: {command: [sh, -c, {{ print $login ` exec redis-cli -e "$@"` | quote }}, sh, ping]}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
          resources: {{ toJson .resources }}
          securityContext: {{ omit $.Values.securityContext "runAsUser" "runAsGroup" | toJson }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: {{ .volume.existingClaim | default $name | quote }}}
{{- if .networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ toJson $selector }}
  policyTypes: [Ingress]
  {{- with $clients }}
  ingress:
    - ports: [{port: 6379}]
      from:
        {{- range . }}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ quote .namespace }}}
          podSelector:
            matchLabels: {sidecanary/service: {{ quote .name }}}
        {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
