# For `snakemake --software-deployment-method conda` in a checkout. Without that option, jobs use
# the Python that runs Snakemake.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      # conda reads a copy of this file in .snakemake/conda/, also two folders below the root.
      - --requirement ../../envs/requirements.txt
      - --editable ../..
