rule prepare:
    """Compile methods once, before the jobs that share the code, and check that they run."""
    output:
        temp(touch(f"{RESULTS}/logs/ready/{{group}}")),
    log:
        f"{RESULTS}/logs/prepare/{{group}}.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(3000),
        runtime=doubling(45),
    params:
        job=job("prepare"),
        methods=schedule.methods_to_prepare,
    shell:
        "{params.job:q} {params.methods} > {log:q} 2>&1"


rule fit_bayesian:
    """Fit one method to a batch of one cell's data sets."""
    input:
        schedule.fit_inputs,
    output:
        f"{RESULTS}/fits/{{cell}}/{{method}}/{{batch}}.parquet",
    log:
        f"{RESULTS}/logs/fit/{{cell}}/{{method}}/{{batch}}.log",
    wildcard_constraints:
        method=schedule.method_keys("bayesian", "stan"),
    priority: 1
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=schedule.fit_megabytes,
        runtime=schedule.fit_minutes,
    params:
        job=job("fit"),
    shell:
        "{params.job:q} {wildcards.cell} {wildcards.method} {wildcards.batch} > {log:q} 2>&1"


# These jobs are short, so they go last and fill the cores evenly.
use rule fit_bayesian as fit_frequentist with:
    wildcard_constraints:
        method=schedule.method_keys("frequentist", "function"),
    priority: 0
