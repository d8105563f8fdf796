# A Prometheus rule file. For the Prometheus operator, put it under a PrometheusRule's spec.
# The rules drop the labels of the pod, so that an alert outlasts a change of leader.
groups:
  - name: sluice
    rules:
      - alert: SluiceHasNoLeader
        expr: absent(sluice_store_bytes)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No manager reports, or it cannot read its store. Run `sluice check`.
      - alert: SluicePushesFail
        expr: sum(increase(sluice_push_duration_seconds_count{failed="true"}[10m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Approved changes do not reach Git. The Repository's status has the server's words.
      - alert: SluiceRolloutStopped
        expr: max by (namespace, set) (sluice_waiting_seconds{reason="RolloutStopped"})
        labels: {severity: critical}
        annotations:
          summary: The rollout of {{ $labels.namespace }}/{{ $labels.set }} has spent its failure budget.
      - alert: SluiceRepositoriesFail
        expr: max by (namespace, reason) (sluice_repositories{reason!~"Synced|Suspended"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Repositories in {{ $labels.namespace }} report {{ $labels.reason }}.
      - alert: SluiceSitesFail
        expr: max by (namespace, set) (sluice_sites{state="failed"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Sites of {{ $labels.namespace }}/{{ $labels.set }} fail. Run `sluice status`.
      - alert: SluiceAwaitsApproval
        # The gauge also counts the time that a set was not Ready for other reasons.
        expr: >-
          max by (namespace, set) (sluice_waiting_seconds{reason="AwaitingApproval"}) > 86400
          and max by (namespace, set) (sluice_waiting_seconds{reason="AwaitingApproval"} offset 1d)
        labels: {severity: info}
        annotations:
          summary: A change of {{ $labels.namespace }}/{{ $labels.set }} has waited for over a day.
