"""What is said of the words that a run lost at its inputs. Every report leads with it."""

from stallscope.design.errors import Notice
from stallscope_sim.engine.result import Result
from stallscope_sim.engine.wording import counted


def drop_warnings(result: Result) -> list[Notice]:
    return [notice for notice in result.warnings if notice.code == "dropped"]


def other_warnings(result: Result) -> list[Notice]:
    return [notice for notice in result.warnings if notice.code != "dropped"]


def loss_text(result: Result) -> str | None:
    lost = sum(channel.dropped for channel in result.channels)
    return f"lost {counted(lost, 'word')}" if lost else None
