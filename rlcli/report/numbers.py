"""Numbers as a report shows them: written out, with no exponent."""

import math

import numpy as np

from rlcli.base.console import plain

# Anything smaller would be mostly zeros.
_SMALLEST_WRITTEN_OUT = 1e-9


def written_out(number: float, digits: int = 4) -> str:
    """With `digits` significant digits or more, as in 28,560 and 0.00003."""
    if _SMALLEST_WRITTEN_OUT <= abs(number) < 1:
        return np.format_float_positional(number, digits, fractional=False, trim="-")
    text = plain(number, digits)
    # 999.99 rounds up to 1e+03.
    return plain(float(text), digits) if "e" in text else text


def tick_label(value: float, spacing: float) -> str:
    """With as many decimals as ticks that are `spacing` apart need."""
    decimals = next((count for count in range(15) if math.isclose(round(spacing, count), spacing, rel_tol=1e-3)), 15)
    return f"{value:z,.{decimals}f}"
