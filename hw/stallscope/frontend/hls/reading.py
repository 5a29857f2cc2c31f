"""Compiles a project's design, and lowers its top function."""

from dataclasses import replace
from typing import NoReturn

from stallscope.design.compiler import Compiler
from stallscope.design.errors import Notice, Source, StallscopeError
from stallscope.design.expressions import Expressions
from stallscope.design.reported import VendorReport
from stallscope.frontend.c.clang.driver import zig_folder
from stallscope.frontend.c.llvm.loops import regions_of
from stallscope.frontend.c.llvm.module import read_module
from stallscope.frontend.c.lowering.context import Dialect, FileContext, UnitContext
from stallscope.frontend.c.lowering.guards import Edge, Guard
from stallscope.frontend.c.lowering.walker import Walker

from .cleanup import clean_up
from .elaboration import Elaboration, HlsDesign
from .environment import HlsEnvironment
from .loops import VitisLoops
from .ports import Contents
from .project import Project
from .reported import ReportedLoops
from .scopes import Scopes
from .source.compiling import INCLUDE, compile_design
from .source.rewriter import ENTRY
from .statics import Statics
from .streams import Streams

DIALECT = Dialect(
    entry_prefix=ENTRY,
    pure_calls=("__stallscope_hls_always",),
    read_call="read()",
    write_call="write()",
    constant_qualifier="const",
)


def read_hls(
    project: Project, compiler: Compiler, contents: Contents = lambda port: None, report: VendorReport | None = None
) -> HlsDesign:
    compiled = compile_design(project)
    module = read_module(compiled.text, ENTRY, (str(INCLUDE), str(zig_folder())))
    (function,), where = module.kernels, compiled.where
    notices = dict.fromkeys([*project.notices, *compiled.notices])

    def warn(code: str, message: str, at: Source) -> None:
        notices[Notice(code, message, at)] = None

    statics = Statics(module, function, compiled.text, where)
    clean_up(module, function, warn)
    whole = regions_of(function)
    scopes = Scopes(whole, compiled.pragmas, warn)
    most_inner_trips = (
        compiler.most_trips_inside_pipeline
        if project.most_trips_inside_pipeline is None
        else project.most_trips_inside_pipeline
    )
    reported = ReportedLoops(report, compiled.labels, module.debug)
    loops = VitisLoops(function, scopes, reported, most_inner_trips=most_inner_trips, flushes=project.flushes)
    environment = HlsEnvironment(
        Streams(module.debug),
        scopes,
        loops,
        compiled.pragmas,
        compiled.parameters,
        where,
        pointers_are_axi=project.pointers_are_axi,
    )
    # A fill is a loop here, or else plain stores.
    compiler = replace(compiler, most_bytes_set_singly=1 << 62, fp_relaxed=compiler.fp_relaxed or project.fp_relaxed)
    values = Expressions()
    values.where = where
    unit = UnitContext(
        FileContext(DIALECT, compiler, module, statics.storage, (), _no_library, notices),
        values,
        environment,
        uses_addresses=False,
    )
    try:
        Walker(unit, function, loops.run).walk(
            whole.nodes, {whole.header.label: [Edge(Guard(values.true, values.true), ())]}
        )
        notices |= dict.fromkeys(reported.unmatched(where))
        return Elaboration(unit, environment, scopes, project, where).design(contents, report)
    except StallscopeError as error:
        raise StallscopeError(error.message, error.where or values.where) from None
    except RecursionError:
        raise unit.error("this code nests too deeply: flatten its loops") from None


def _no_library(*_: object) -> NoReturn:
    raise AssertionError("C++ has no HDL library functions")
