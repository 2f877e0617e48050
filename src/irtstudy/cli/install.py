from contextlib import suppress

import click

from irtstudy.errors import InputError


@click.command()
@click.argument("toolchain", type=click.Choice(["cmdstan", "peers"]))
def install(toolchain: str) -> None:
    """Install CmdStan, or R with lavaan and mirt.

    They come from conda-forge and go to your cache folder; no conda is needed. A CmdStan of your
    own (in $CMDSTAN or ~/.cmdstan) is used as it is.
    """
    from irtstudy import toolchains

    if toolchain == "cmdstan":
        with suppress(InputError):
            click.echo(f"CmdStan is in {toolchains.find_cmdstan()}")
            return
    click.echo(f"Installed in {toolchains.install(toolchain)}")
