import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Outside data and reference values, which are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("needs the outside data and reference values in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def cmdstan():
    from irtstudy.errors import InputError
    from irtstudy.toolchains import find_cmdstan

    try:
        return find_cmdstan()
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
