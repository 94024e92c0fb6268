# What `./dev test-heavy` installs.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy
  - scipy
  - jax
  - pytorch-cpu
  - dask
  - distributed
