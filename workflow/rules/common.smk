import os
import sys
from contextlib import contextmanager

from snakemake.cli import parse_key_value_arg
from snakemake.settings.enums import Quietness
from snakemake.settings.types import DeploymentMethod

from irtstudy.errors import InputError
from irtstudy.own_files import check_replaceable
from irtstudy.reporting.study.files import study_files
from irtstudy.study.design.config_file import merged_config
from irtstudy.study.store.layout import StudyFolder, study_folder
from irtstudy.study.store.ownership import SUMMARIES, claim_folder
from irtstudy.study.run.progress import Progress
from irtstudy.study.design.resolve import resolve
from irtstudy.study.run.schedule import Schedule
from irtstudy.validation import respelled


@contextmanager
def plain_errors():
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def given_config():
    if workflow.modifier.skip_configfile:
        return config  # from a workflow that uses this one as a module
    settings = (parse_key_value_arg(text, "") for text in workflow.config_settings.config_args)
    return merged_config(map(Path, workflow.configfiles), settings)


def open_schedule():
    given = given_config()
    if not workflow.is_main_process:
        # A job on a cluster follows the plan of its run, even if the config has changed since.
        name = str(respelled(given, ["name"])["name"])
        return Schedule(StudyFolder.open(study_folder(name), "plan.json"))
    path = Path(workflow.configfiles[-1])
    study = resolve(given, path.parent)
    folder = StudyFolder(study_folder(study.config["name"]), study)
    schedule = Schedule(claim_folder(folder, path, workflow.output_settings.dryrun))
    schedule.check_size()
    return schedule


def doubling(first):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: first * 2 ** (attempt - 1)


def job(step):
    """The start of a rule's command."""
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    return ["python" if in_conda else sys.executable, "-m", "irtstudy.cli._job", step, RESULTS]


def show_progress():
    dag = workflow.dag
    progress = Progress(
        {dag.jobid(job): schedule.job_seconds(job.wildcards) for job in dag.needrun_jobs()}
    )
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            handler.addFilter(progress)


with plain_errors():
    schedule = open_schedule()

RESULTS = str(schedule.folder.path)
ENVIRONMENT = "../envs/python.yaml"

# Jobs watch this process, so that none outlives a killed run.
os.environ.update(IRTSTUDY_SNAKEMAKE_PID=str(os.getpid()))

if workflow.is_main_process and workflow.output_settings.dryrun:
    print(schedule.describe(workflow.resource_settings.cores or 1), file=sys.stderr)


wildcard_constraints:
    cell=r"[\w-]+",
    batch=r"\d+-\d+",
    group=r"[\w-]+",


onstart:
    with plain_errors():
        check_replaceable(Path(RESULTS), study_files(Path(RESULTS)))
        schedule.start(workflow.cores if workflow.local_exec else workflow.nodes)
    output = workflow.output_settings
    is_silent = {Quietness.ALL, Quietness.PROGRESS} & set(output.quiet or ())
    if workflow.local_exec and not (output.verbose or output.printshellcmds or is_silent):
        show_progress()


onerror:
    with plain_errors():
        schedule.check_disk()


onsuccess:
    if Path(RESULTS, "report.html").exists():
        print(f"Report: {Path(RESULTS, 'report.html')}", file=sys.stderr)
