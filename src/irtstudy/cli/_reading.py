"""The options of every command that reads responses."""

from collections.abc import Callable
from typing import Any

import click

_OPTIONS = [
    ("--id", "COLUMN", "The column that identifies persons."),
    ("--items", "LIST", "The items, as names, ranges or patterns: 'q1,q5:q20,M*'."),
    ("--missing", "CODES", "Codes that mean no answer, besides empty, NA, '.' and '-': '8,9'."),
    ("--key", "KEY", "The right answers, where cells hold the options chosen: 'ACDB'."),
    ("--categories", "LABELS", "Text labels, lowest first: 'Disagree,Neutral,Agree'."),
    ("--long", "ID,ITEM,RESPONSE", "The three columns of a file with one answer a row."),
    ("--columns", "RANGES", "The layout of a fixed-width file: 'id=1-8,items=10-34'."),
    ("--sheet", "NAME", "The sheet of an Excel file.  [default: the first with a table]"),
    ("--encoding", "NAME", "Of a text file: cp1250, shift_jis, and so on."),
]


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add options that arrive as the keywords of `read_responses`."""
    for name, metavar, text in reversed(_OPTIONS):
        command = click.option(name, metavar=metavar, help=text)(command)
    return command


group_option = click.option("--group", metavar="COLUMN", help="Each person's group.")
covariates_option = click.option(
    "--covariates", metavar="COLUMNS", help="Regress ability on these: 'age,track'."
)
