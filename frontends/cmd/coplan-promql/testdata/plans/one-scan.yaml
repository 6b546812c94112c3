# One scan serves several windows and offsets.
# flags: --ingestion-state=false --kept-state=false
queries:
  - {expr: 'delta(x[1h])'}
  - {expr: 'delta(x[30m] offset 45m)'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
