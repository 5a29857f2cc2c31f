"""Compiles the model for this processor, in this process."""

import ctypes
import weakref

import llvmlite.binding as llvm

from .entries import RUN, WATCH

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 3)


class Native:
    def __init__(self, assembly: str, *, optimized: bool) -> None:
        """LLVM's first level of optimisation gives code as fast as its second, in half the time."""
        self.optimized = optimized
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(
            cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=int(optimized), jit=True
        )
        # A context of its own is freed with the module, and lets threads compile at the same time.
        self._context = llvm.create_context()
        module = llvm.parse_assembly(assembly, self._context)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        if optimized:
            passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
            passes.getModulePassManager().run(module, passes)
        self._engine = llvm.create_mcjit_compiler(module, machine)
        self._engine.finalize_object()
        self.run, self.watch = (_SIGNATURE(self._engine.get_function_address(name)) for name in (RUN, WATCH))
        # The engine owns the module, which must go before its context does.
        weakref.finalize(self, lambda engine, _: engine.close(), self._engine, self._context)
