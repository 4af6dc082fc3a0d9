# Cases for `promtool test rules`: each alert stays quiet on the near miss, and then fires.
# SPDX-License-Identifier: Apache-2.0
rule_files:
  - ../../monitoring/alerts.yml

tests:
  - interval: 1m
    input_series:
      - series: 'up{job="m",instance="i"}'
        values: 1x4 0x20
      - series: 'millrace_build_info{job="m",instance="i",version="1"}'
        values: 1x4 stale
      - series: 'up{job="other",instance="o"}'
        values: 0x25
    alert_rule_test:
      - {alertname: MillraceDown, eval_time: 6m}
      - alertname: MillraceDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i}
            exp_annotations:
              summary: "millrace on i does not answer"
              description: "Look at its service and its log."

  - interval: 1m
    input_series:
      - series: 'millrace_pipeline_state{job="m",instance="i",pipeline="p",state="failed"}'
        values: 0x4 1x5
      - series: 'millrace_pipeline_state{job="m",instance="i",pipeline="p",state="running"}'
        values: 1x4 0x5
    alert_rule_test:
      - {alertname: MillraceFailed, eval_time: 4m}
      - alertname: MillraceFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i, pipeline: p, state: failed}
            exp_annotations:
              summary: "Pipeline p has failed"
              description: "`millrace status` gives the reason and the remedy."

  - interval: 1m
    input_series:
      - series: 'millrace_pipeline_state{job="m",instance="i",pipeline="p",state="blocked"}'
        values: 0 1 1 0 1x5
    alert_rule_test:
      - {alertname: MillraceBlocked, eval_time: 5m}
      - alertname: MillraceBlocked
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i, pipeline: p, state: blocked}
            exp_annotations:
              summary: "Pipeline p waits for an operator"
              description: "`millrace status` gives the remedy. It resumes by itself once that is done."

  - interval: 1m
    input_series:
      - series: 'millrace_partition_lag{job="m",instance="i",pipeline="p",topic="t",partition="0"}'
        values: 50x40
      - series: 'millrace_batches_total{job="m",instance="i",pipeline="p"}'
        values: 0+1x9 9x30
      - series: 'millrace_pipeline_state{job="m",instance="i",pipeline="p",state="paused"}'
        values: 1x25 0x15
    alert_rule_test:
      - {alertname: MillraceStalled, eval_time: 25m}
      - alertname: MillraceStalled
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Pipeline p has stored nothing for a quarter of an hour"
              description: "Messages are waiting. `millrace status` says what it retries."

  - interval: 1m
    input_series:
      - series: 'millrace_partition_lag{job="m",instance="i",pipeline="p",topic="t",partition="0"}'
        values: 900000-10000x29 610000+50000x60
    alert_rule_test:
      - {alertname: MillraceFallingBehind, eval_time: 45m}
      - alertname: MillraceFallingBehind
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "The lag of pipeline p has grown for half an hour"
              description: "Add workers if conversion fills their time, else look at insert latency."

  - interval: 1m
    input_series:
      - series: 'millrace_partition_lag{job="m",instance="i",pipeline="p",topic="t",partition="0"}'
        values: 50000x60
      - series: 'millrace_partition_lead{job="m",instance="i",pipeline="p",topic="t",partition="0"}'
        values: 4000x19 3900-100x35
    alert_rule_test:
      - {alertname: MillraceNearRetention, eval_time: 25m}
      - alertname: MillraceNearRetention
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: m, instance: i, pipeline: p, topic: t, partition: "0"}
            exp_annotations:
              summary: "Retention is catching up with pipeline p"
              description: "Lengthen the retention of topic t before records are lost."

  - interval: 1m
    input_series:
      - series: 'millrace_offsets_lost_at_source_total{job="m",instance="i",pipeline="p"}'
        values: 0x4 7x5
    alert_rule_test:
      - {alertname: MillraceLostAtSource, eval_time: 4m}
      - alertname: MillraceLostAtSource
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Kafka deleted records before pipeline p stored them"
              description: "The log gives the offsets."

  - interval: 1m
    input_series:
      - series: 'millrace_batches_possibly_lost_total{job="m",instance="i",pipeline="p"}'
        values: 0x9
      - series: 'millrace_batches_possibly_repeated_total{job="m",instance="i",pipeline="p"}'
        values: 0x4 1x5
    alert_rule_test:
      - {alertname: MillraceBatchInDoubt, eval_time: 4m}
      - alertname: MillraceBatchInDoubt
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Pipeline p may have lost or repeated a batch"
              description: "The log gives the offsets to check against the table."

  - interval: 1m
    input_series:
      - series: 'millrace_exactly_once{job="m",instance="i",pipeline="p"}'
        values: 1x9 0x20
      - series: 'millrace_exactly_once{job="m",instance="i",pipeline="never"}'
        values: 1 0x29
    alert_rule_test:
      - {alertname: MillraceGuaranteeWeakened, eval_time: 14m}
      - alertname: MillraceGuaranteeWeakened
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Pipeline p is no longer exactly-once"
              description: "The log gives the ALTER that restores it."

  - interval: 1m
    input_series:
      - series: 'millrace_errors_total{job="m",instance="i",pipeline="p",kind="record"}'
        values: 0+5x19 150+50x30
      - series: 'millrace_messages_read_total{job="m",instance="i",pipeline="p"}'
        values: 0+1000x50
    alert_rule_test:
      - {alertname: MillraceRefusingRecords, eval_time: 19m}
      - alertname: MillraceRefusingRecords
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Pipeline p refuses over 1% of its messages"
              description: "`millrace dead-letters FILE list` or the log gives the reasons."

  - interval: 1m
    input_series:
      - series: 'millrace_dead_letter_failures_total{job="m",instance="i",pipeline="p"}'
        values: 0 3x9 4+1x15
    alert_rule_test:
      - {alertname: MillraceDeadLettersFailing, eval_time: 10m}
      - alertname: MillraceDeadLettersFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Pipeline p cannot write its dead letters"
              description: "Nothing is stored meanwhile. `millrace status` gives the reason."

  - interval: 1m
    input_series:
      - series: 'millrace_ledger_failures_total{job="m",instance="i",pipeline="p"}'
        values: 0 1x14 2+1x20
    alert_rule_test:
      - {alertname: MillraceCommitsFailing, eval_time: 15m}
      - alertname: MillraceCommitsFailing
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: warning, job: m, instance: i, pipeline: p}
            exp_annotations:
              summary: "Commits of pipeline p keep failing"
              description: "Look for a group that keeps rebalancing, and at the brokers."

  - interval: 1m
    input_series:
      - series: 'millrace_clickhouse_zeros_filled_total{job="m",instance="i",pipeline="p",table="t",column="c"}'
        values: 0+100x30
      - series: 'millrace_clickhouse_zeros_filled_total{job="m",instance="i",pipeline="p",table="t",column="half"}'
        values: 0+50x30
      - series: 'millrace_clickhouse_rows_total{job="m",instance="i",pipeline="p",table="t"}'
        values: 0+100x30
    alert_rule_test:
      - {alertname: MillraceColumnsZeroFilled, eval_time: 10m}
      - alertname: MillraceColumnsZeroFilled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: info, job: m, instance: i, pipeline: p, table: t, column: c}
            exp_annotations:
              summary: "Column c of t gets only zeros"
              description: "No field matches it. `millrace preview FILE` shows the fields."

  - interval: 1m
    input_series:
      - series: 'process_resident_memory_bytes{job="m",instance="i"}'
        values: 105x9 120x10
      - series: 'millrace_memory_limit_bytes{job="m",instance="i"}'
        values: 100x20
    alert_rule_test:
      - {alertname: MillraceOverMemory, eval_time: 14m}
      - alertname: MillraceOverMemory
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, job: m, instance: i}
            exp_annotations:
              summary: "millrace on i is over its memory ceiling"
              description: "Raise `memory`, and the limit of its container."
