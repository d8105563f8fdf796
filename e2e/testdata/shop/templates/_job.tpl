{{- define "shop.job" -}}
spec:
  ttlSecondsAfterFinished: 1
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: hooks
      containers:
        - name: main
          image: registry.example.com/shop:{{ .Values.version }}
{{- end }}
