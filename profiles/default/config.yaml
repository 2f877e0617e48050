# Snakemake reads this for every run, also on a cluster.

# The default scheduler costs twice as much per job.
scheduler: greedy

# The workflow holds a lock of the operating system, which a killed run cannot leave behind.
nolock: true
rerun-incomplete: true

# Settings and code reach a result through the fingerprint in its path.
rerun-triggers: [mtime]

quiet: [host]
show-failed-logs: true
