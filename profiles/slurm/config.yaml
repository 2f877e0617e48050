# docs/clusters.md says what a site has to fill in. profiles/default applies as well.
executor: slurm
jobs: 100

# Each retry of a job doubles its time and memory.
retries: 2

# sacct answers only where the cluster keeps accounts, and Snakemake then waits for ever.
slurm-status-command: squeue

# Seconds for a file written on a node to show on a shared file system.
latency-wait: 60

# default-resources:
#   slurm_account: my-project
#   slurm_partition: short
