import os
import subprocess
import sys
from pathlib import Path

# The vector width of AVX-512, on a CPU model that has neither AVX nor fused multiply-add.
RUN = """
import sys, numba, pytest
numba.njit(lambda: 0)()  # fixes the instruction set
numba.config.CPU_FEATURES = "+avx512f"
from irtstudy.numerics.simd import LANES
numba.config.CPU_FEATURES = ""
assert LANES == 16
sys.exit(pytest.main(sys.argv[1:]))
"""


def test_kernels_hold_at_another_width_and_instruction_set(tmp_path):
    tests = ["tests/numerics/irt/test_density.py", "tests/estimators/bayes/test_known_values.py"]
    result = subprocess.run(
        [sys.executable, "-c", RUN, "-q", "-p", "no:cacheprovider", *tests],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_CPU_NAME": "generic", "IRTSTUDY_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
