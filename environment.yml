# From the checkout: conda env create -f environment.yml && conda activate priorrec
# The packages are listed once, in pyproject.toml.
name: priorrec
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -e .[text,workbench]
