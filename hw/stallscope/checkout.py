"""Where a source checkout keeps the programs that `make programs` installs."""

from pathlib import Path

CHECKOUT_TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "sim" / "bin"
"""Searched after PATH. It does not exist if this package was installed from a wheel."""
