# An imagined engine, in nanoseconds: it merges KLL sketches quickly, but filling
# a pane is dear, and so is its own avg_over_time. These are not measurements.
format: coplan-costs/1
prices: aws-fargate-us-east-1
raw_storage: memory
raw_sample_bytes: 16
operations:
  scan_series: 500
  scan_sample: 30
  range_sample: 5
  sort_sample: 10
  function_row: 50
  aggregate_row: 200
  output_row: 100
  keep_row: 50
  ingest_sample: 20
functions:
  avg_over_time: 20
states:
  sum: {insert: 30, seal: 1500, merge: 230, merge_byte: 0, read: 20}
  count: {insert: 30, seal: 1500, merge: 230, merge_byte: 0, read: 20}
  kll: {insert: 500, seal: 2500, merge: 10, merge_byte: 0.05, read: 2000}
  ddsketch: {insert: 500, seal: 2500, merge: 2500, merge_byte: 0, read: 1000}
