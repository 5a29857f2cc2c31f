"""Finds the examples that ship with Stallscope."""

from pathlib import Path


def shipped_examples() -> dict[str, Path]:
    """By name. A wheel has them inside this package, and a checkout in its top folder."""
    package = Path(__file__).parents[1]
    folder = package / "examples" if (package / "examples").is_dir() else package.parents[1] / "examples"
    return {path.stem: path for path in sorted([*folder.glob("*.py"), *folder.glob("*.cfg")])}
