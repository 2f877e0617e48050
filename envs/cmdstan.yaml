# CmdStan, which brings its own C++ compiler: the reference engine.
channels: [conda-forge]
dependencies:
  - cmdstan=2.39.0
