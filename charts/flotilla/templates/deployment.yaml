{{- $name := include "flotilla.name" . }}
{{- $external := not (empty .Values.etcd.servers) }}
{{- $configured := or .Values.authentication .Values.audit.policy }}
{{- $service := printf "%s.%s.svc" $name .Release.Namespace }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "flotilla.labels" . | nindent 4 }}
  annotations:
    flotilla.dev/etcd: {{ $external | ternary "external" "embedded" }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $external }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # One process at a time can hold the data folder.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "flotilla.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "flotilla.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # The hub reads these only as it starts. It follows the rest of its configuration while it runs.
        checksum/config: {{ list .Values.audit.policy .Values.authentication.anonymous | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # The hub asks nothing of the cluster that it runs in.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" "topologySpreadConstraints" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and $external (not .Values.topologySpreadConstraints) }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "flotilla.selector" $ | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      {{- end }}
      containers:
        - name: flotilla
          image: {{ include "flotilla.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --data-dir={{ include "flotilla.dataDir" . }}
            - --bind-address=0.0.0.0
            - --secure-port={{ .Values.port }}
            {{- range concat .Values.tlsSANs (list $service (print $service "." .Values.clusterDomain) (trimSuffix ".svc" $service) $name) | uniq }}
            - {{ print "--tls-san=" . | quote }}
            {{- end }}
            {{- if $external }}
            - --advertise-address=$(POD_IP)
            - --pki-dir=/etc/flotilla/pki
            - {{ print "--etcd-servers=" (join "," .Values.etcd.servers) | quote }}
            - --etcd-cafile=/etc/flotilla/etcd/ca.crt
            - --etcd-certfile=/etc/flotilla/etcd/tls.crt
            - --etcd-keyfile=/etc/flotilla/etcd/tls.key
            {{- end }}
            {{- if .Values.authentication }}
            - --authentication-config=/etc/flotilla/config/authentication.yaml
            {{- end }}
            {{- if .Values.audit.policy }}
            - --audit-policy-file=/etc/flotilla/config/audit-policy.yaml
            - {{ print "--audit-log-path=" .Values.audit.logPath | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            {{- include "flotilla.env" . | trim | nindent 12 }}
          ports:
            - {name: https, containerPort: {{ .Values.port }}}
          # A restart does not bring etcd back, so only readiness depends on it.
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: "/livez?exclude=etcd"}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: "/livez?exclude=etcd"}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          # A full hub has to stay within reach of the deletions that free it.
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: "/readyz?exclude=storage"}
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 3
          {{- if $external }}
          lifecycle:
            # The Service needs a moment to send new connections elsewhere.
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: {{ include "flotilla.dataDir" . | dir }}}
            - {name: tmp, mountPath: /tmp}
            {{- if $external }}
            - {name: pki, mountPath: /etc/flotilla/pki, readOnly: true}
            - {name: etcd, mountPath: /etc/flotilla/etcd, readOnly: true}
            {{- end }}
            {{- if $configured }}
            - {name: config, mountPath: /etc/flotilla/config, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if $external }}
        - {name: data, emptyDir: {}}
        # 288 is 0440: the files belong to root and to fsGroup.
        - name: pki
          secret: {secretName: {{ .Values.pki.existingSecret | default (print $name "-pki") | quote }}, defaultMode: 288}
        - name: etcd
          secret: {secretName: {{ quote .Values.etcd.existingSecret }}, defaultMode: 288}
        {{- else }}
        - name: data
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default (print $name "-data") | quote }}}
        {{- end }}
        {{- if $configured }}
        - name: config
          configMap: {name: {{ $name }}-config}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
