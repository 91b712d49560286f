version: 1
input: {path: samples.csv, labels: class}
analyses:
  panel:
    select: relieff
    evaluate: {sizes: [2, 4], outer: 3, inner: 2, classifier: {method: tree-ensemble, trees: 10}}
    test: none
