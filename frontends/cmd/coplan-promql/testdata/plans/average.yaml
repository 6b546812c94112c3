# An average reuses a sum and a count.
# flags: --ingestion-state=false --kept-state=false
queries:
  - {expr: 'avg by (a) (x)'}
  - {expr: 'sum by (a) (x)'}
  - {expr: 'count by (a, b) (x)'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
