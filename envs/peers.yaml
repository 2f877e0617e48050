# The R packages that the benchmarks compare with.
channels: [conda-forge]
dependencies:
  - r-base=4.5
  - r-jsonlite=2.0
  - r-lavaan=0.7_2
  - r-mirt=1.46.1
