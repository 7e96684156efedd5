{{- $name := include "podmedic.name" . }}
{{- $labels := merge (include "podmedic.labels" . | fromYaml) .Values.monitoring.labels }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" $labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "podmedic.selector" . | nindent 4 }}
  ports: [{ name: metrics, port: {{ (.Files.Get "generated/from-source.json" | fromJson).pod.port }} }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "podmedic.selector" . | nindent 6 }}
  endpoints: [{ port: metrics, honorLabels: true }]
{{- end }}
{{- if .Values.monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "generated/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-dashboard" $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge dict $labels (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data: {{- dict "podmedic.json" (.Files.Get "generated/dashboard.json") | toYaml | nindent 2 }}
{{- end }}
