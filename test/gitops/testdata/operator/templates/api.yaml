apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: issuers.{{ include "group" . }}
  labels: {{ include "labels" . }}
spec:
  group: {{ include "group" . }}
  scope: Namespaced
  names: {kind: Issuer, plural: issuers}
  versions:
    - {name: v1beta1, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {server: {type: string}}}}}
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {url: {type: string}}}}}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {{ include "service" . }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.metrics.{{ include "group" . }}
  labels: {{ include "labels" . }}
spec:
  group: metrics.{{ include "group" . }}
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {{ include "service" . }}
{{- range list "Mutating" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}WebhookConfiguration
metadata:
  name: {{ $.Release.Name }}
  labels: {{ include "labels" $ }}
webhooks:
  - name: {{ include "group" $ }}
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {{ include "service" $ }}
    rules:
      - {operations: [CREATE, UPDATE], apiGroups: [networking.k8s.io, {{ include "group" $ }}], apiVersions: ["*"], resources: [ingresses, issuers]}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "labels" . }}
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec:
  controller: example.com/operator
