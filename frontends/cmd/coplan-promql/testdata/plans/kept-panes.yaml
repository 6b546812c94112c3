# With no state at ingestion, panes are kept across evaluations.
# flags: --ingestion-state=false
queries:
  - {expr: 'avg_over_time(x[1h])'}
  - {expr: 'sum_over_time(x[2h])'}
data:
  x: {series: 1000, sample_interval: 1s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
