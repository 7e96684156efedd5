{{- define "podmedic.name" -}}
{{- ternary .Release.Name (printf "%s-podmedic" .Release.Name) (contains "podmedic" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* For objects that belong to no namespace. A colon is in neither part, so two releases cannot collide. */}}
{{- define "podmedic.roleName" -}}
{{ include "podmedic.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "podmedic.selector" -}}
app.kubernetes.io/name: podmedic
podmedic/release: {{ .Release.Name | quote }}
{{- end }}

{{- define "podmedic.labels" -}}
{{ include "podmedic.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "podmedic.inCluster" -}}
{{- $name := include "podmedic.name" . -}}
{{ .Release.Namespace }}{{ if ne $name "podmedic" }}/{{ $name }}{{ end }}
{{- end }}

{{- define "podmedic.policies" -}}
{{- if kindIs "string" .Values.policies }}{{ .Values.policies }}
{{- else if .Values.policies }}{{ toYaml .Values.policies }}
{{- else }}{{ .Files.Get "generated/policies.yaml" }}
{{- end }}
{{- end }}

{{- define "podmedic.destinations" -}}
{{- $file := dict "destinations" .Values.destinations }}
{{- range list "links" "runbookHosts" "slackButtons" }}
{{- if get $.Values . }}{{ $_ := set $file . (get $.Values .) }}{{ end }}
{{- end }}
{{- toYaml $file }}
{{- end }}

{{- define "podmedic.binding" -}}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .role | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "podmedic.name" .root | quote }}, namespace: {{ .root.Release.Namespace | quote }} }
{{- end }}
