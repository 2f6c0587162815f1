# Helm creates this last, so everything else is on the hub for a moment with no claim.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterPropagationPolicy
metadata:
  name: {{ .Release.Name }}
  annotations: {flotilla.dev/status-counts: least-advanced}
spec:
  placement: {}
  resourceSelectors:
    {{- range $version, $kinds := dict
      "v1" "Service ServiceAccount"
      "apps/v1" "Deployment"
      "rbac.authorization.k8s.io/v1" "ClusterRole ClusterRoleBinding Role RoleBinding"
      "apiextensions.k8s.io/v1" "CustomResourceDefinition"
      "apiregistration.k8s.io/v1" "APIService"
      "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
      "networking.k8s.io/v1" "IngressClass" }}
    {{- range splitList " " $kinds }}
    - {apiVersion: {{ $version }}, kind: {{ . }}, labelSelector: {matchLabels: {{ include "labels" $ }} }}
    {{- end }}
    {{- end }}
