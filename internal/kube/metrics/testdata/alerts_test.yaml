# For `promtool test rules`. A series has one value for each interval.
rule_files: [../../../../config/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a leader that stays away, and not one that is replaced
    interval: 1m
    input_series:
      - {series: 'sluice_store_bytes{pod="a"}', values: 4096x9 stale}
      - {series: 'sluice_store_bytes{pod="b"}', values: _x15 4096x14 stale}
    alert_rule_test:
      - {alertname: SluiceHasNoLeader, eval_time: 14m}
      - {alertname: SluiceHasNoLeader, eval_time: 25m}
      - {alertname: SluiceHasNoLeader, eval_time: 39m}
      - alertname: SluiceHasNoLeader
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No manager reports, or it cannot read its store. Run `sluice check`."}

  - name: pushes that keep failing, until they land
    interval: 1m
    input_series:
      - {series: 'sluice_push_duration_seconds_count{failed="true"}', values: 0+6x20 120x20}
    alert_rule_test:
      - {alertname: SluicePushesFail, eval_time: 15m}
      - alertname: SluicePushesFail
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Approved changes do not reach Git. The Repository's status has the server's words."}
      - {alertname: SluicePushesFail, eval_time: 31m}

  - name: not one failed push among many
    interval: 1m
    input_series:
      - {series: 'sluice_push_duration_seconds_count{failed="true"}', values: 0 1x30}
      - {series: 'sluice_push_duration_seconds_count{failed="false"}', values: 0+1x31}
    alert_rule_test:
      - {alertname: SluicePushesFail, eval_time: 5m}
      - {alertname: SluicePushesFail, eval_time: 16m}

  - name: a stopped rollout, at once
    interval: 1m
    input_series:
      - {series: 'sluice_waiting_seconds{pod="a",namespace="edge",set="upf",reason="RolloutStopped"}', values: _x5 0+60x4 stale}
      - {series: 'sluice_waiting_seconds{pod="a",namespace="edge",set="dns",reason="Scheduled"}', values: 0+60x10}
    alert_rule_test:
      - {alertname: SluiceRolloutStopped, eval_time: 4m}
      - alertname: SluiceRolloutStopped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: edge, set: upf}
            exp_annotations: {summary: The rollout of edge/upf has spent its failure budget.}
      - {alertname: SluiceRolloutStopped, eval_time: 10m}

  - name: failing Repositories, across a change of leader
    interval: 1m
    input_series:
      - {series: 'sluice_repositories{pod="a",namespace="edge",reason="FetchFailed"}', values: 2x9 stale}
      - {series: 'sluice_repositories{pod="b",namespace="edge",reason="FetchFailed"}', values: _x10 2x9 stale}
      - {series: 'sluice_repositories{pod="b",namespace="edge",reason="Synced"}', values: 5x20}
      - {series: 'sluice_repositories{pod="b",namespace="edge",reason="Suspended"}', values: 1x20}
    alert_rule_test:
      - {alertname: SluiceRepositoriesFail, eval_time: 14m}
      - alertname: SluiceRepositoriesFail
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: edge, reason: FetchFailed}
            exp_annotations: {summary: Repositories in edge report FetchFailed.}
      - {alertname: SluiceRepositoriesFail, eval_time: 20m}

  - name: failing sites, across a change of leader
    interval: 1m
    input_series:
      - {series: 'sluice_sites{pod="a",namespace="edge",set="upf",state="failed"}', values: 3x19 stale}
      - {series: 'sluice_sites{pod="b",namespace="edge",set="upf",state="failed"}', values: _x20 3x14 0}
      - {series: 'sluice_sites{pod="b",namespace="edge",set="dns",state="failed"}', values: 0x35}
      - {series: 'sluice_sites{pod="b",namespace="edge",set="dns",state="published"}', values: 200x35}
    alert_rule_test:
      - {alertname: SluiceSitesFail, eval_time: 29m}
      - alertname: SluiceSitesFail
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: edge, set: upf}
            exp_annotations: {summary: Sites of edge/upf fail. Run `sluice status`.}
      - {alertname: SluiceSitesFail, eval_time: 35m}

  - name: a change that has waited for a day, and not a new one of a set that has failed for long
    interval: 1h
    input_series:
      - {series: 'sluice_waiting_seconds{namespace="edge",set="upf",reason="AwaitingApproval"}', values: 0+3600x25 stale}
      - {series: 'sluice_waiting_seconds{namespace="edge",set="dns",reason="RenderFailed"}', values: 0+3600x24 stale}
      - {series: 'sluice_waiting_seconds{namespace="edge",set="dns",reason="AwaitingApproval"}', values: _x25 90000+3600x1}
      - {series: 'sluice_waiting_seconds{namespace="edge",set="ntp",reason="AwaitingApproval"}', values: 0+3600x2 stale _x20 0+3600x2}
    alert_rule_test:
      - {alertname: SluiceAwaitsApproval, eval_time: 24h}
      - alertname: SluiceAwaitsApproval
        eval_time: 25h
        exp_alerts:
          - exp_labels: {severity: info, namespace: edge, set: upf}
            exp_annotations: {summary: A change of edge/upf has waited for over a day.}
      - {alertname: SluiceAwaitsApproval, eval_time: 26h}
