{{- $several := gt (int .Values.replicas) 1 }}
{{- if and $several (not .Values.postgres.url) }}
{{- fail "several replicas must share a store: set postgres.url" }}
{{- end }}
{{- if regexMatch "^[^/]*//[^/@]*:[^@]*@|[?&]password=" .Values.postgres.url }}
{{- fail "postgres.url would show its password to everyone who can read pods: use postgres.passwordSecret" }}
{{- end }}
{{- if and .Values.postgres.passwordSecret (not .Values.postgres.url) }}
{{- fail "postgres.passwordSecret needs postgres.url" }}
{{- end }}
{{- range .Values.inputKinds }}
{{- if eq .resource "secrets" }}
{{- fail "inputKinds cannot have Secrets: injection would copy them into Git" }}
{{- end }}
{{- end }}
{{- if has (include "sluice.filesPort" .) (list "8080" "8081" "8083" "8084") }}
{{- fail "filesPort cannot be 8080, 8081, 8083 or 8084, which the manager has other uses for" }}
{{- end }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- with .Values.functions }}
{{- $_ := set $annotations "sluice.dev/functions" (toYaml . | sha256sum) }}
{{- end }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- with .Values.image.digest }}
{{- $image = print $image "@" . }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sluice
  namespace: {{ .Release.Namespace | quote }}
  labels:
    app.kubernetes.io/name: sluice
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: sluice
  strategy:
    {{- if $several }}
    # Left to its default, this could not be taken back by a later upgrade.
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # The Service leads to every pod, so there must be only one.
    type: Recreate
    {{- end }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: sluice
      {{- with $annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: sluice
      # The user is the image's, or on OpenShift one of the namespace's. Any user can write to an emptyDir.
      securityContext:
        runAsNonRoot: true
        {{- if and .Values.volumes (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
        # Other volumes belong to root without this. OpenShift sets its own, and refuses any other.
        fsGroup: 65532
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: {{ quote $image }}
          args:
            - manager
            - {{ print "--store=" (.Values.postgres.url | default "/var/lib/sluice/store.db") | quote }}
            - --lease-namespace={{ .Release.Namespace }}
            - --files-service={{ .Release.Namespace }}/sluice:files
            - --metrics-address=:8080
            - --probe-address=:8081
            - --files-address=:{{ include "sluice.filesPort" . }}
            {{- if .Values.webhooks.push }}
            - --webhook-address=:8083
            {{- end }}
            {{- if .Values.webhooks.health }}
            - --health-address=:8084
            {{- end }}
            {{- if $several }}
            - --leader-pod=$(POD_NAME)
            {{- end }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.healthNamespaces }}
            - --health-namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.inputKinds }}
            - --input-kinds=ConfigMap,Repository.sluice.dev,Cluster.cluster.x-k8s.io,WorkloadCluster.infra.nephio.org,ClusterProfile.multicluster.x-k8s.io
            {{- range . }}
            - --input-kinds={{ print .kind "." .group | trimSuffix "." }}
            {{- end }}
            {{- end }}
            {{- if .Values.functions }}
            - --functions=/etc/sluice/functions.yaml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- if or $several .Values.postgres.passwordSecret .Values.env }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- with .Values.postgres.passwordSecret }}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: password}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            {{- range include "sluice.ports" . | fromYamlArray }}
            - {name: {{ .name }}, containerPort: {{ .port }}}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: store, mountPath: /var/lib/sluice}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.functions }}
            - {name: functions, mountPath: /etc/sluice}
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: store, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        {{- if .Values.functions }}
        - {name: functions, configMap: {name: sluice-functions}}
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
      {{- if $several }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: sluice
      {{- end }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- with .Values.functions }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sluice-functions
  namespace: {{ $.Release.Namespace | quote }}
data:
  functions.yaml: {{ dict "functions" . | toYaml | quote }}
{{- end }}
