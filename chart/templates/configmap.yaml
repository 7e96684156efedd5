{{- $policies := include "podmedic.policies" . }}
{{- /* A step that RBAC would refuse at night is refused now. */}}
{{- if .Values.enforce }}
{{- range (fromYaml $policies).policies }}
{{- if eq (toString (.mode | default "enforce")) "enforce" }}
{{- range ternary .then (list .then) (kindIs "slice" .then) }}
{{- $action := . }}
{{- if kindIs "map" . }}{{ $action = .action }}{{ end }}
{{- if not (has $action (append $.Values.actions "notify")) }}
{{- fail (printf "a policy enforces %v, which is not in the value \"actions\"; add it there, or give that policy \"mode: dry-run\"" $action) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podmedic.name" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "podmedic.labels" . | nindent 4 }}
data: {{- dict "policies.yaml" $policies "destinations.yaml" (include "podmedic.destinations" .) | toYaml | nindent 2 }}
