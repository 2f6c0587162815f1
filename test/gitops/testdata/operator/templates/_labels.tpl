{{- define "labels" }}{app.kubernetes.io/instance: {{ .Release.Name }} }{{ end }}
{{- define "group" }}{{ .Release.Name }}.example.com{{ end }}
{{- define "service" }}{namespace: {{ .Release.Namespace }}, name: {{ .Release.Name }} }{{ end }}
