from snakemake.utils import min_version

min_version("9.20")

# Snakemake merges --configfile over this one, which would add the paper's methods to every study.
if not workflow.overwrite_configfiles:

    configfile: Path(workflow.basedir, "config", "config.yaml")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/generate.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/summarise.smk"
include: "workflow/rules/report.smk"


# These read only the small summaries, and are not worth a wait in a cluster's queue.
localrules:
    claims,
    plot,
    report,


rule all:
    default_target: True
    input:
        schedule.fit_files(),
        rules.summarise.output,
        rules.claims.output,
        rules.plot.output,
        rules.report.output,
