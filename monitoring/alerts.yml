# Alert rules for millrace. Add this file to Prometheus's rule_files.
# SPDX-License-Identifier: Apache-2.0
groups:
  - name: millrace
    rules:
      # Any target that has been a millrace in the last day, whatever its job is called.
      - alert: MillraceDown
        expr: up == 0 and on (job, instance) max_over_time(millrace_build_info[1d])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "millrace on {{ $labels.instance }} does not answer"
          description: "Look at its service and its log."

      - alert: MillraceFailed
        expr: millrace_pipeline_state{state="failed"} == 1
        labels:
          severity: critical
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has failed"
          description: "`millrace status` gives the reason and the remedy."

      - alert: MillraceBlocked
        expr: millrace_pipeline_state{state="blocked"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} waits for an operator"
          description: "`millrace status` gives the remedy. It resumes by itself once that is done."

      - alert: MillraceStalled
        expr: |
          sum without (topic, partition) (min_over_time(millrace_partition_lag[10m])) > 0
          and increase(millrace_batches_total[10m]) == 0
          unless ignoring (state) millrace_pipeline_state{state=~"paused|blocked"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} has stored nothing for a quarter of an hour"
          description: "Messages are waiting. `millrace status` says what it retries."

      - alert: MillraceFallingBehind
        expr: |
          sum without (topic, partition) (millrace_partition_lag) > 100000
          and sum without (topic, partition) (deriv(millrace_partition_lag[15m])) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "The lag of pipeline {{ $labels.pipeline }} has grown for half an hour"
          description: "Add workers if conversion fills their time, else look at insert latency."

      # A new group also has no lead, but there it grows.
      - alert: MillraceNearRetention
        expr: |
          millrace_partition_lag > 10 * millrace_partition_lead
          and millrace_partition_lag > 1000
          and delta(millrace_partition_lead[15m]) < 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Retention is catching up with pipeline {{ $labels.pipeline }}"
          description: "Lengthen the retention of topic {{ $labels.topic }} before records are lost."

      - alert: MillraceLostAtSource
        expr: increase(millrace_offsets_lost_at_source_total[1h]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Kafka deleted records before pipeline {{ $labels.pipeline }} stored them"
          description: "The log gives the offsets."

      - alert: MillraceBatchInDoubt
        expr: |
          increase(millrace_batches_possibly_lost_total[1h]) > 0
          or increase(millrace_batches_possibly_repeated_total[1h]) > 0
        labels:
          severity: critical
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} may have lost or repeated a batch"
          description: "The log gives the offsets to check against the table."

      # A pipeline that never was exactly-once for long has been set up that way.
      - alert: MillraceGuaranteeWeakened
        expr: millrace_exactly_once == 0 and quantile_over_time(0.9, millrace_exactly_once[1d]) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} is no longer exactly-once"
          description: "The log gives the ALTER that restores it."

      - alert: MillraceRefusingRecords
        expr: |
          rate(millrace_errors_total{kind="record"}[10m])
          > ignoring (kind) 0.01 * rate(millrace_messages_read_total[10m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} refuses over 1% of its messages"
          description: "`millrace dead-letters FILE list` or the log gives the reasons."

      - alert: MillraceDeadLettersFailing
        expr: increase(millrace_dead_letter_failures_total[2m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} cannot write its dead letters"
          description: "Nothing is stored meanwhile. `millrace status` gives the reason."

      - alert: MillraceCommitsFailing
        expr: increase(millrace_ledger_failures_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Commits of pipeline {{ $labels.pipeline }} keep failing"
          description: "Look for a group that keeps rebalancing, and at the brokers."

      - alert: MillraceColumnsZeroFilled
        expr: |
          rate(millrace_clickhouse_zeros_filled_total[10m])
          > ignoring (column) group_left 0.99 * rate(millrace_clickhouse_rows_total[10m])
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Column {{ $labels.column }} of {{ $labels.table }} gets only zeros"
          description: "No field matches it. `millrace preview FILE` shows the fields."

      - alert: MillraceOverMemory
        expr: process_resident_memory_bytes > 1.1 * millrace_memory_limit_bytes
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "millrace on {{ $labels.instance }} is over its memory ceiling"
          description: "Raise `memory`, and the limit of its container."
