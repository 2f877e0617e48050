"""The `irtstudy` command. Each module here defines one subcommand, named as the module is."""

import atexit
import gc
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from irtstudy.errors import InputError


def start_lean() -> None:
    """Imports make many objects and little garbage. Sweeping them is a tenth of a short run."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(__path__) if module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = ["irtstudy", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on these
        except InputError as error:
            raise click.ClickException(error.for_command(ctx.meta["words"])) from error
        except OSError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="irtstudy")
def main() -> None:
    """Simulation studies and small-sample calibration in item response theory."""
    start_lean()
