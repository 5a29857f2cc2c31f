PYTHON ?= python3
SIM ?= icarus
DESIGN ?= examples/link.py -D lanes=4 -D mhz=308 -D n=256
TARGET ?= ulx3s-85f
DESIGNS ?= 300

BIN := .venv/bin
RUNTIME := .venv/runtime.stamp
DEV := .venv/dev.stamp
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

# Python does not keep bytecode where PYTHONDONTWRITEBYTECODE is set, and compiling it takes a third of a short run.
BYTECODE := $(BIN)/python -m compileall -q hw sim

# conda-forge's Verilator brings a Python of its own, so the venv goes first.
WITH_PROGRAMS := PATH="$(CURDIR)/$(BIN):$(CURDIR)/.tools/sim/bin:$$PATH" STALLSCOPE_CACHE="$(CURDIR)/build/cache"
REGRESSIONS := $(WITH_PROGRAMS) $(BIN)/python sim/regressions/run.py --sim $(SIM) --junit build/regressions.xml

.PHONY: help demo sim test soak golden lint format verilog synth netlist formal bench accuracy check-wheel programs lock clean
# Two installs into one venv must not overlap.
.NOTPARALLEL:

help:
	@echo "make demo        run the link example on the model; needs only Python 3.11 or newer"
	@echo "make sim         run the cocotb regressions; SIM=icarus (default) or SIM=verilator"
	@echo "make test        run pytest, then the regressions"
	@echo "make soak        compare the model with the gateware on DESIGNS=300 random designs, and with Verilator on one for every 15"
	@echo "make golden      write the expected texts of the passes anew"
	@echo "make lint        check style, types and layers"
	@echo "make format      fix what ruff can"
	@echo "make verilog     export DESIGN to build/verilog"
	@echo "make synth       build a bitstream of DESIGN in build/synth; TARGET=ulx3s-85f (default) or icebreaker"
	@echo "make netlist     build a small iCE40 bitstream, and test its netlist against the model"
	@echo "make formal      prove the channel, the link, the stretch, the dispatcher and the AXI4 master"
	@echo "make bench       measure the model's speed; ROWS=\"chain start\" chooses rows"
	@echo "make accuracy    write docs/accuracy.md"
	@echo "make check-wheel install a wheel and a git checkout, and run every command"
	@echo "make programs    get Icarus and Verilator, as sim and test do"
	@echo "make lock        bring requirements.lock in line with pyproject.toml; UPGRADE=1 takes the newest versions"
	@echo "make clean       remove build products, but keep .venv and .tools"

demo: $(RUNTIME)
	$(BIN)/stallscope run examples/link.py -D lanes=4 -D mhz=308
	$(BIN)/stallscope run examples/link.py

sim: $(DEV)
	$(BIN)/python tools/programs.py $(SIM)
	@mkdir -p build
	$(REGRESSIONS)

test: $(DEV) programs
	@mkdir -p build
	$(WITH_PROGRAMS) $(BIN)/pytest tests --numprocesses 2 --junitxml build/pytest.xml
	$(REGRESSIONS)

soak: $(DEV) programs
	$(WITH_PROGRAMS) python -m tests.properties.soak 0 $(DESIGNS) model_equals_gateware
	$(WITH_PROGRAMS) python -m tests.properties.soak 0 $$(($(DESIGNS) / 5)) stalling_pipelines_agree_in_model_and_gateware
	$(WITH_PROGRAMS) python -m tests.properties.soak $(DESIGNS) $$(($(DESIGNS) / 15)) model_equals_verilator

golden: $(DEV)
	$(WITH_PROGRAMS) python -m tests.passes.golden

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(DEV)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

verilog: $(RUNTIME)
	$(WITH_PROGRAMS) stallscope verilog $(DESIGN) -o build/verilog

synth: $(DEV)
	$(WITH_PROGRAMS) stallscope synth $(DESIGN) --target $(TARGET) -o build/synth

netlist: $(DEV) programs
	$(WITH_PROGRAMS) python -m tests.board.netlist

formal: $(DEV)
	$(WITH_PROGRAMS) python formal/run.py

bench: $(DEV) programs
	$(BYTECODE)
	$(WITH_PROGRAMS) python -m benchmarks.speed $(ROWS)

accuracy: $(RUNTIME)
	$(BIN)/python benchmarks/accuracy.py

check-wheel: $(DEV) programs
	$(WITH_PROGRAMS) python tools/check_wheel.py

programs: | $(BIN)/pip
	$(BIN)/python tools/programs.py

lock: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --all-extras \
		$(if $(UPGRADE),--upgrade) --custom-compile-command "make lock" --output-file requirements.lock

clean:
	rm -rf build dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

# The target is pip, because a failed `python -m venv` leaves a python behind.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Stallscope needs Python 3.11 or newer. Name one, as in: make $(MAKECMDGOALS) PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv

$(RUNTIME): pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --editable .
	$(BYTECODE)
	@touch $@

$(DEV): pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --editable ".[dev]"
	$(BYTECODE)
	@touch $@ $(RUNTIME)
