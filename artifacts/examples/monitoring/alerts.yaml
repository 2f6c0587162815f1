# Prometheus rules for a hub that is scraped as the job "flotilla". docs/guides/troubleshooting.md says what to do about each.
groups:
  - name: flotilla
    rules:
      - alert: FlotillaHasNoLeader
        expr: absent(flotilla_leader{job="flotilla"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No hub runs the controllers, so no change reaches members."}
      - alert: FlotillaClusterNotReady
        expr: flotilla_cluster_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Cluster {{ $labels.cluster }} is not ready."}
      - alert: FlotillaWorksFailing
        expr: flotilla_cluster_works{state="failing"} > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Cluster {{ $labels.cluster }} refuses {{ $value }} objects."}
      - alert: FlotillaWorksStuck
        expr: flotilla_cluster_works{state=~"pending|removing"} > 0 and on (cluster) flotilla_cluster_ready == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Cluster {{ $labels.cluster }} has had {{ $labels.state }} Works for 15 minutes."}
      - alert: FlotillaWorksHeld
        expr: sum(flotilla_cluster_works{state="held"}) > 0
        for: 1h
        labels: {severity: info}
        annotations: {summary: "{{ $value }} copies get no changes."}
      - alert: FlotillaPropagationSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(flotilla_propagation_delay_seconds_bucket[10m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "One change in ten takes more than 30 s to reach its member."}
      - alert: FlotillaBacklog
        expr: flotilla_reconcile_queue_depth > 1000
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} objects wait for the {{ $labels.reconciler }} reconciler."}
      - alert: FlotillaEvictionsPaused
        expr: flotilla_evictions_paused == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "More than half of the fleet is unreachable, so failover has stopped."}
      - alert: FlotillaRestoreHold
        expr: flotilla_restore_hold == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The hub was restored, and deletes nothing on members until its hold is lifted."}
      - alert: FlotillaStorageShort
        expr: flotilla_etcd_space_shortage > 0 or flotilla_etcd_in_use_bytes > 0.8 * flotilla_etcd_quota_bytes
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The embedded etcd is short of room."}
      - alert: FlotillaCertificateExpiring
        expr: flotilla_certificate_expiration_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "A certificate of the hub expires within two weeks."}
