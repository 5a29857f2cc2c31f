"""A compiler is the figures by which a design is timed. Each is one TOML file in `compilers/`."""

import tomllib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from .errors import Source, StallscopeError
from .spelling import no_such

_FILES = {path.stem: path for path in sorted(Path(__file__).with_name("compilers").glob("*.toml"))}
_BASES = ("documented", "reported", "fitted", "chosen")

COMPILER_NAMES = tuple(_FILES)


@dataclass(frozen=True, slots=True)
class Operator:
    latency: int = 0
    """Cycles from operands to result; 0 is combinational."""
    delay: int = 0
    """The logic before the first register or, with no latency, the result. One unit is about one level of LUTs."""
    latency_per_bit: float = 0
    delay_per_bit: float = 0
    """What each bit of an operand adds. The sums round down."""
    hurried_latency: int | None = None
    """In a loop that would otherwise miss the II that its user asks for."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Compiler:
    name: str
    operators: Mapping[str, Operator] = field(repr=False)
    """`schedule/operators.py` says which one an operation takes."""
    functions: Mapping[str, Mapping[str, int]] = field(repr=False)
    """The latencies of the C library's functions, by name or under `other`, and then by type."""
    clocked: Mapping[str, Mapping[str, Sequence[int]]] = field(repr=False)
    """The operators' figures that a file gives as lists, with one number for each of `clocks_mhz`."""
    fp_relaxed: bool = False
    """Sums and products of floats may be regrouped. The user asks for this, so no file sets it."""
    global_offsets: bool = False
    """A launch can shift the global ids. No file sets this either, since it hides how accesses are aligned."""

    clocks_mhz: Sequence[float]
    """In rising order. `operators` and `cycle_delay` hold at the first. With none, they hold at any clock."""
    cycle_delay: int
    """How much `Operator.delay` may be chained in one cycle. A recurrence may chain more, to keep its II."""
    carries_in_operators: bool
    """An operator's last register also holds a carried variable. A recurrence of latency R then has II R, not R + 1."""
    float_accumulators: bool
    """An f32 sum that starts at 0, and to which every trip adds once, takes a term in each cycle."""
    multiply_adds: bool
    """An f32 product whose only user is a sum joins it, in the operator `f32_multiply_add`. It is still rounded."""
    spares_recurrences: bool
    """When a sum of floats is regrouped, the term from the trip before joins last."""
    speculates: bool
    """Trips may start before a slow exit test has asked for them."""
    stalls_whole: bool
    """While one channel access of a pipeline is blocked, nothing in it moves. It needs `registers_channels`."""
    flattens_any_nest: bool
    """If not, a loop shares its inner loop's pipeline only if that is the only one, and its trips are constant."""
    outer_trips: int
    inner_trips: int
    """What to assume of a loop whose trip count is only known at run time, if it is an outermost one and if not."""

    overlaps_loops: bool
    """A loop's trips overlap across the loops inside it, and work-items take turns in loops."""
    overlaps_varying_runs: bool
    """They do so even where the loops inside make more trips in some runs than in others."""
    most_interleaved: int
    """So many runs of an inner loop may take turns, in the cycles that its II leaves free."""
    trips_between_loops: int
    """So many trips of an outer loop may wait between two of the loops inside it."""
    thread_capacity: int
    """So many work-items may be in a loop, or be waiting for an earlier one to leave it."""
    private_copies: int
    """Of an array that is declared in a loop, and goes from one of its inner loops to the next."""
    most_groups_in_flight: int
    groups_out_of_order: int
    """In a kernel with barriers, and in one whose work-items may reach a barrier out of order."""
    most_copied_bytes: int
    """Fewer work-items or groups are in flight where their copies of arrays would take more."""

    load_latency: int
    """The cycles of a load from global memory, where no board gives them."""
    store_linger: int
    """Cycles after its last store at which a half-written word goes to its bank without a flush."""
    store_acknowledgement: int
    """Cycles from a bank's taking a store to an access of its step that may meet it. A later step waits one more."""
    compares_stores: bool
    """A store that may meet a later one of its step keeps its word, unless their addresses turn out equal."""
    fewest_merged_accesses: int
    fewest_merged_bytes: int
    """Accesses to neighbouring elements share a site if they reach either of these."""
    longest_store_batch: int
    """Stores that are needed only many steps on are flushed in batches of at most so many steps."""
    most_gathered: int
    """A bank's `gather_ns` is charged for at most so many elements of a word."""
    merges_into_streams: bool
    """A bank takes a merged access as one stream, as wide as all its members, even where it is unaligned."""
    bank_queue_cycles: int
    """How far a bank may fall behind while it still takes every request at once. With 0, it takes one a cycle."""
    interleaves_banks: bool
    """Unless a buffer names its bank, all lie across all of the board's banks."""
    interleaved_switch_ns: float
    """What interleaving adds to a word that does not continue a bank's stream."""
    dram_row_bytes: int
    """A request that lies so far from its site's last, within one bank, opens a row. With 0, rows cost nothing."""
    row_ns: float
    """The bank's time for such a request, where no board gives it."""
    cache_bytes: int
    constant_cache_bytes: int
    """Of the cache of a load that may come back to a word, and of one through a `constant` pointer."""

    array_address_cycles: int
    """What a load from RAM takes beyond `array_read`, unless it lies on a recurrence."""
    array_store_cycles: int
    """Cycles from a store to RAM to a later store of its step that may meet it, and to a load in between."""
    ram_ports: int
    """Of one bank of a C variable, whose attributes may say otherwise. 0 gives every access a port of its own."""
    arbitrates_ports: bool
    """Accesses that share a port stall the pipeline as they meet. If not, they raise its II."""
    most_bytes_in_registers: int
    """A private variable of C that is no larger is held in registers, whatever its indices."""
    fewest_shifted: int
    """A shift register has at least so many stores in a step."""
    shifts_in_outer_loops: bool
    """An array is also a shift register if the code around an inner loop moves its elements."""
    most_selections: int
    """It is held in registers only if its length times its accesses with a run-time index is at most this."""
    far_distance: int
    """A promised distance of so many steps also holds from one run of a loop to the next."""

    follows_any_index: bool
    """If not, accesses of C in different trips are told apart only by indices that are affine in the whole nest."""
    keeps_cells: bool
    """An element that a C loop updates at a fixed address stays in a variable until the loop ends."""
    most_array_pairs: int
    most_array_dependences: int
    """With more pairs of accesses, or more dependences for each access, an array's accesses keep program order."""
    most_global_pairs: int
    """The same for a buffer's."""
    registers_channels: bool
    """A word can be read a cycle after its write, and a full channel takes no write while it is read."""
    block_ram_widths: Sequence[int]
    """The bits of a block RAM's word when it holds 512 words, 1,024, and so on."""
    lut_ram: Sequence[int]
    """The words and the bits of one piece."""
    most_words_in_lut_ram: int
    most_bits_in_lut_ram: int
    """A channel within either of these takes no block."""
    least_unstated_depth: int
    """What is built for a channel that states no depth, unless it is deepened further."""
    most_channel_waits: int
    """A site with more later accesses to its channel end waits only for the last of them."""

    merges_channel_calls: bool
    """The copies of an unrolled call become one wide access, where both ends of the channel allow it."""
    reorders_channel_calls: bool
    """A read goes ahead of earlier calls that no fence parts it from, where that lowers the II."""
    reads_early: bool
    """It does so in any case, and even on a cycle of kernels, where that can hang the design."""
    acquires_early: bool
    """At a fence that may hand a buffer over, the next step's loads wait only for the channel reads before it."""

    most_unrolled_trips: int
    most_unrolled_operations: int
    """A C loop with no pragma is unrolled if its constant trips, and the operations of them all, are within these. A
    loop of one trip needs only the first."""
    most_trips_inside_pipeline: int
    """In C++, a loop with no pragma is unrolled into the loop around it if its nest makes no more trips in all."""
    most_simd_lanes: int
    """For `num_simd_work_items`."""
    most_items_in_turns: int
    """If not 0, a group's work-items take turns in a loop that has channel calls. A kernel that states no size then has
    room for the values of so many."""

    fuses_loops: bool
    fuses_loops_unasked: bool
    """Adjacent C loops become one under `#pragma loop_fuse`, and also with no pragma if they make the same trips."""

    most_uncertain_copies: int
    """How often a C loop is copied while run-time values decide whether it goes on, before unrolling is given up."""
    fewest_moved: int
    """An unrolled C loop of more trips that only shifts or fills an array is taken as one move."""
    most_bytes_set_singly: int
    """So is a longer `memset`."""
    longest_shift_in_registers: int
    """A shift register of more words becomes a ring buffer."""
    longest_cleared_by_stores: int
    """An array of more words is cleared by counting generations."""

    @property
    def hurries(self) -> bool:
        return any(each.hurried_latency is not None for each in self.operators.values())


@cache
def at_clock(compiler: Compiler, mhz: float) -> Compiler:
    """Latencies follow a straight line between the listed clocks, and on above the highest."""
    if not (clocks := compiler.clocks_mhz):
        return compiler
    upper = min(max(bisect_left(clocks, mhz), 1), len(clocks) - 1)
    share = max((mhz - clocks[upper - 1]) / (clocks[upper] - clocks[upper - 1]), 0)

    def between(figures: Sequence[int]) -> Any:
        return round(figures[upper - 1] + share * (figures[upper] - figures[upper - 1]))

    operators = {
        name: replace(operator, **{key: between(each) for key, each in compiler.clocked.get(name, {}).items()})
        for name, operator in compiler.operators.items()
    }
    cycle_delay = max(int(compiler.cycle_delay * clocks[0] / mhz), 1)
    return replace(compiler, operators=operators, cycle_delay=cycle_delay, clocks_mhz=())


def compiler_named(name: object) -> Compiler:
    if name not in COMPILER_NAMES:
        raise StallscopeError(no_such("compiler", str(name), COMPILER_NAMES))
    return _shipped(name)


@cache
def _shipped(name: str) -> Compiler:
    return read_compiler(_FILES[name])


def read_compiler(path: Path) -> Compiler:
    tables = _tables(path)
    operators = tables["operators"].items()
    clocked = {name: {key: each for key, each in entry.items() if isinstance(each, list)} for name, entry in operators}
    return Compiler(
        name=path.stem,
        operators={
            name: Operator(**entry | {key: each[0] for key, each in clocked[name].items()}) for name, entry in operators
        },
        clocked=clocked,
        functions=tables["functions"],
        **{name: entry["value"] for name, entry in tables["settings"].items()},
    )


def _tables(path: Path) -> dict[str, dict[str, dict[str, Any]]]:
    """The figures of each table's entries. A file that is `like` another takes those that it lacks from there."""
    own = tomllib.loads(path.read_text(encoding="utf-8"))
    tables = _tables(_FILES[own.pop("like")]) if "like" in own else {}
    for table, entries in own.items():
        for name, entry in entries.items():
            if not any(entry.get(basis) for basis in _BASES):
                message = f"'{name}' does not say where it comes from: add one of {', '.join(_BASES)}"
                raise StallscopeError(message, Source(str(path), 1))
            tables.setdefault(table, {})[name] = {key: figure for key, figure in entry.items() if key not in _BASES}
    return tables


NATIVE = compiler_named("native")
