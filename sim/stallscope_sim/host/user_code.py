"""Turns an exception in a design file or a host function into an error at the user's own line."""

import re
import sysconfig
import traceback
from pathlib import Path

import stallscope
from stallscope.design.errors import Source, StallscopeError
from stallscope.design.spelling import did_you_mean, public_names


def blame(error: BaseException, context: str, entry: Source) -> StallscopeError:
    """`entry` is where the user's code was entered, and stands in when the traceback holds none of it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename, entry)]
    where = Source(frames[-1].filename, frames[-1].lineno or entry.line) if frames else entry
    if isinstance(error, StallscopeError):
        return StallscopeError(error.message, error.where or where)
    if isinstance(error, SyntaxError):
        place = Source(error.filename, error.lineno) if error.filename and error.lineno else where
        remedy = "; save the file as UTF-8" if re.search("null bytes|'utf-8' codec|Non-UTF-8", str(error)) else ""
        return StallscopeError(f"this is not valid Python: {error.msg}{remedy}", place)
    if isinstance(error, AssertionError):
        detail = str(error).strip() or (frames[-1].line if frames else "")
        return StallscopeError(f"an assertion failed in {context}: {detail}", where)
    if isinstance(error, SystemExit):
        return StallscopeError(f"{context} called exit({error.code!r}); return instead", where)
    raised = f"{context} raised {type(error).__name__}{f': {error}' if str(error) else ''}"
    return StallscopeError(f"{raised}; {guess}" if (guess := _guess(error)) else raised, where)


def _guess(error: BaseException) -> str:
    """Python makes such a suggestion only as it prints a traceback."""
    if isinstance(error, AttributeError) and error.name:
        names = [name for name in public_names(error.obj) if name != error.name]
        if error.obj is stallscope and error.name in public_names(stallscope.Design):
            return f"write d.{error.name}, where d is the ss.Design"
        is_ours = type(error.obj).__module__.partition(".")[0] in ("stallscope", "stallscope_sim")
        return did_you_mean(error.name, names) or (f"it has {', '.join(names)}" if is_ours and names else "")
    if isinstance(error, NameError) and error.name:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        return did_you_mean(error.name, sorted({*frame.f_locals, *frame.f_globals} - {error.name}))
    return ""


def _is_users(file: str, entry: Source) -> bool:
    if file == entry.file:
        return True
    libraries = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    ours = [Path(stallscope.__file__).parent, Path(__file__).parents[1]]
    # Compiled extensions report files that exist only where they were built.
    return Path(file).is_file() and not any(Path(file).is_relative_to(folder) for folder in (*libraries, *ours))
