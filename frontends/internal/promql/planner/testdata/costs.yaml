# Fixed costs, so that the tests do not move with the built-in ones.
format: coplan-costs/1
prices: aws-fargate-us-east-1
raw_storage: disk
raw_sample_bytes: 2
operations:
  {scan_series: 3000, scan_sample: 40, range_sample: 15, sort_sample: 6, function_row: 150, aggregate_row: 200,
   join_row: 500, output_row: 600, filter_row: 50, keep_row: 50, ingest_sample: 40, record_sample: 2000}
functions:
  {rate: 15, increase: 15, sum_over_time: 15, count_over_time: 15, avg_over_time: 15, min_over_time: 15,
   max_over_time: 15, quantile_over_time: 15}
states:
  sum: &exact {insert: 10, seal: 150, merge: 30, merge_byte: 0, read: 20}
  count: *exact
  min: *exact
  max: *exact
  counter: {insert: 15, seal: 200, merge: 40, merge_byte: 0, read: 60}
  kll: {insert: 60, seal: 1000, merge: 400, merge_byte: 2, read: 4000}
  ddsketch: {insert: 40, seal: 1000, merge: 200, merge_byte: 0.3, read: 1000}
  count_min: {insert: 30, seal: 2500, merge: 2300, merge_byte: 0.4, read: 10000}
