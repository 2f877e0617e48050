rule summarise:
    """Reduce the fits to per-fit summaries, performance measures and paired contrasts."""
    input:
        schedule.fit_files(),
        schedule.sources("study/analysis/*"),
    output:
        stamp=touch(str(schedule.folder.stamp)),
        record=f"{RESULTS}/study.json",
        summaries=[f"{RESULTS}/{name}" for name in SUMMARIES],
        performance=report(
            f"{RESULTS}/tables/performance.csv",
            caption="../report/performance.rst",
            category="Tables",
        ),
        contrasts=report(
            f"{RESULTS}/tables/contrasts.csv",
            caption="../report/contrasts.rst",
            category="Tables",
        ),
    log:
        f"{RESULTS}/logs/summarise.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=schedule.summary_megabytes,
        runtime=doubling(30),
    params:
        job=job("summarise"),
    shell:
        "{params.job:q} > {log:q} 2>&1"


rule claims:
    """Judge the paper's claims."""
    input:
        rules.summarise.output,
        schedule.sources("study/claims/*"),
    output:
        report(
            f"{RESULTS}/tables/claims.csv",
            caption="../report/claims.rst",
            category="Tables",
        ),
    log:
        f"{RESULTS}/logs/claims.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=schedule.summary_megabytes,
        runtime=doubling(10),
    params:
        job=job("claims"),
    shell:
        "{params.job:q} > {log:q} 2>&1"
