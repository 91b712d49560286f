# Biomarker selection on two generated data sets: one with ten markers among 1000 features, and one
# of pure noise. Both yield a panel, but only the first predicts held-out samples and is significant.
version: 1
output: results
analyses:
  markers:
    input:
      generator: {method: planted-markers, markers: 10, effect: 1.2}
      labels: class
    select: anova
  noise:
    input:
      generator: {method: planted-markers, markers: 0}
      labels: class
    select: anova
