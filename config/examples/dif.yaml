# Type I error and power of two tests of DIF, where the focal group is half an SD less able.
name: dif
seed: 1
replications: 50
generator: irt
design:
  n_persons: 500
  n_focal: [100, 250, 500]
  n_items: 20
  impact: -0.5
  dif_share: 0.2
  dif_size: [0, 0.6]
level: 0.05
methods:
  dif_likelihood_ratio:
  dif_mantel_haenszel:
