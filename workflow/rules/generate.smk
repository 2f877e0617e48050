rule generate:
    """Simulate a batch of one cell's data sets."""
    output:
        f"{RESULTS}/data/{{cell}}/{{batch}}.npz",
    log:
        f"{RESULTS}/logs/generate/{{cell}}/{{batch}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(1500),
        runtime=doubling(15),
    params:
        job=job("generate"),
    shell:
        "{params.job:q} {wildcards.cell} {wildcards.batch} > {log:q} 2>&1"
