"""The type that each local of a function takes from its first value, and how later values are converted to it."""

from dataclasses import dataclass

from stallscope.design.expressions import Expressions
from stallscope.design.ranges import range_of
from stallscope.design.types import BOOL, F32, F64, Int, Type

from .arithmetic import truth
from .conversion import stored, type_of, typed
from .items import Data, is_integer, known_if


@dataclass(frozen=True)
class LocalType:
    type: Type
    is_truth: bool = False
    """It began as True, False or a comparison. Any number but 0 is then stored as true, and does not wrap."""
    is_implied: bool = False
    """It began as a plain Python number, so the user did not choose it."""

    @classmethod
    def of(cls, first: Data, *, is_truth: bool = False) -> "LocalType":
        """`is_truth` tells that `first` is written as a condition, which its type alone does not show."""
        type = type_of(first)
        return cls(type, isinstance(first, bool) or (is_truth and type == BOOL), isinstance(first, int | float))

    def holding(self, values: Expressions, item: Data, name: str) -> Data:
        """`item` as the local `name` holds it."""
        held = typed(values, truth(values, item)) if self.is_truth and is_integer(item) else item
        return known_if(stored(values, held, self.type, f"local '{name}'"), item)

    def silently_cuts(self, values: Expressions, item: Data) -> bool:
        """Whether `item` may need more bits than this type has, though the user did not choose the type."""
        if not self.is_implied or self.is_truth:
            return False
        if not (isinstance(self.type, Int) and is_integer(item)):
            return self.type == F32 and not isinstance(item, int) and type_of(item) == F64
        least, most = (item, item) if isinstance(item, int) else range_of(typed(values, item))
        return least < -(1 << self.type.bits - 1) or most >= 1 << self.type.bits
