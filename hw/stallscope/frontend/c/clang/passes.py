"""A program that reads a module, inlines and promotes, and prints the module.

Its input is a pickle: the module, further modules with the functions to take from each, a pattern for the functions to
keep, and the only function that is wanted, if the modules are the files of one program.
Nothing else is asked of LLVM: its other passes merge and move accesses, and lose their lines.
"""

import pickle
import re
import sys
from collections.abc import Collection
from typing import Any

_RESULT = "agg.result"
"""clang's name for the pointer through which a function returns a struct."""
_RESULT_DECLARATION = re.compile(rf"^ *#dbg_declare\(ptr %{_RESULT},.*\n", re.MULTILINE)


def _hide_all_but(module: Any, names: Collection[str]) -> None:
    for each in (*module.functions, *module.global_variables):
        if not each.is_declaration and each.name not in names and not each.name.startswith("llvm."):
            each.linkage = "internal"


def main() -> None:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    machine = llvm.Target.from_default_triple().create_target_machine()
    given, linked, kept, entry = pickle.load(sys.stdin.buffer)
    module, *others = map(llvm.parse_bitcode, (given, *linked))
    for other, names in zip(others, linked.values(), strict=True):
        if not entry:
            _hide_all_but(other, names)
        module.link_in(other)
    if entry:
        _hide_all_but(module, [entry])
    if any(argument.name == _RESULT for function in module.functions for argument in function.arguments):
        # clang builds every local struct that a function returns in the same memory, which is the caller's. Lowering
        # discards a variable's contents at its declaration, and would discard the result of an earlier `return`.
        module = llvm.parse_assembly(_RESULT_DECLARATION.sub("", str(module)))
    for function in module.functions:
        if not function.is_declaration and not re.fullmatch(kept, function.name):
            function.add_function_attribute("alwaysinline")
    passes = llvm.create_new_module_pass_manager()
    if entry:
        # A function that is passed as an argument becomes a plain call only in the first round.
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sroa_pass()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
    passes.add_always_inliner_pass()
    passes.add_sroa_pass()
    # With this, a value leaves a loop only through a phi at its exit.
    passes.add_lcssa_pass()
    if entry:
        passes.add_global_dead_code_eliminate_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    sys.stdout.buffer.write(str(module).encode())


if __name__ == "__main__":
    main()
