# What `./dev test-heavy` installs.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy
  - scipy
  - jax
  - numpyro
  - matplotlib-base
  - ipython
  - pytorch-cpu
  - dask
  - distributed
