# The weights are non-negative, so a count-min is offered.
# flags: --max-error 0.1 --error-kind any --kept-state=false
queries:
  - {expr: 'topk(3, sum_over_time(x[1d]))'}
data:
  x: {series: 1000, sample_interval: 15s, type: gauge, non_negative: true, labels: {a: 4, b: 5, c: 10}}
