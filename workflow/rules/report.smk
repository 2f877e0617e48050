rule plot:
    """Draw the figures that suit the study."""
    input:
        rules.summarise.output,
        schedule.sources("reporting/**/*"),
    output:
        # Snakemake empties a directory that is an output, so it gets copies in one of its own.
        report(
            directory(f"{RESULTS}/figures/.snakemake-report"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="Figures",
        ),
    log:
        f"{RESULTS}/logs/plot.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=schedule.summary_megabytes,
        runtime=doubling(20),
    params:
        job=job("plot"),
    shell:
        "{params.job:q} {output:q} > {log:q} 2>&1"


rule report:
    """Write one page with the design, verdicts, figures, tables and failures."""
    input:
        rules.claims.output,
        rules.plot.output,
    output:
        report(
            f"{RESULTS}/report.html",
            caption="../report/report.rst",
            category="Report",
        ),
    log:
        f"{RESULTS}/logs/report.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=schedule.summary_megabytes,
        runtime=doubling(10),
    params:
        job=job("report"),
    shell:
        "{params.job:q} > {log:q} 2>&1"
