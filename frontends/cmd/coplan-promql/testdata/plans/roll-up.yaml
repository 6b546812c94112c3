# Counts roll up as sums, from a grouping that no query asked for.
# flags: --ingestion-state=false --kept-state=false
queries:
  - {expr: 'count by (a) (x)'}
  - {expr: 'count by (b) (x)'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
