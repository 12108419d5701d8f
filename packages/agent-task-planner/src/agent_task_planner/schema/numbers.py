"""Reading amounts, and counting decimals exactly.

A float stands for the decimal that it prints as, so 0.1 + 0.2 fits a budget of 0.3. One that has run out of
digits for a plain fraction, as 20 / 60 does, stands for that fraction. What float arithmetic leaves behind,
as in 1 - 0.9, is taken off as the number is read. Engines see integers.
"""

from __future__ import annotations

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from math import lcm
from numbers import Integral, Real
from typing import Annotated, NamedTuple, cast

from pydantic import PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

from agent_task_planner.schema.limits import MAX_AMOUNT, MAX_DECIMALS

Number = int | float
Exact = int | Fraction

_TYPED_DIGITS = 14
_PLAIN_FRACTIONS = 604_800
"""The seconds in a week, so that every unit of time is a plain fraction of every other."""
_LARGEST_FRACTION = 10**6
"""Beyond this, floats are so far apart that any of them may look like such a fraction."""
_PLAIN_DECIMALS = 10**6
_MOST_NOISE = 1e-9
_MOST_NOISE_AS_A_SHARE = 1e-10


def _read_amount(sent: object) -> Number:
    if type(sent) is int and 0 <= sent <= MAX_AMOUNT:
        return sent
    value = _as_decimal(_without_noise(sent) if isinstance(sent, float) else sent)
    if not value.is_finite():
        raise PydanticCustomError("amount_type", "not a number")
    if value < 0:
        raise PydanticCustomError("amount_negative", "but cannot be negative")
    if value > MAX_AMOUNT:
        raise PydanticCustomError("amount_large", "past the limit of 2^53")
    if value == value.to_integral_value():
        return int(value)
    if -int(value.as_tuple().exponent) > MAX_DECIMALS:
        raise PydanticCustomError("amount_fine", f"past the limit of {MAX_DECIMALS} decimal places")
    return float(value)


def _without_noise(number: float) -> float:
    """The short decimal or plain fraction that a sum or difference of floats has only just missed."""
    if not abs(number) < _LARGEST_FRACTION or _looks_typed(number):
        return number
    if -_MOST_NOISE < number < 0:
        return 0
    for parts in (_PLAIN_DECIMALS, _PLAIN_FRACTIONS):
        meant = round(number * parts) / parts
        if abs(meant - number) <= min(_MOST_NOISE, _MOST_NOISE_AS_A_SHARE * number):
            return meant
    return number


def _looks_typed(number: float) -> bool:
    return float(f"{number:.{_TYPED_DIGITS}g}") == number


def _as_decimal(sent: object) -> Decimal:
    if isinstance(sent, Integral) and not isinstance(sent, bool):
        return Decimal(int(sent))
    if isinstance(sent, str | Decimal | Real):
        with suppress(InvalidOperation):
            return Decimal(str(sent))
    return Decimal("NaN")


Amount = Annotated[Number, PlainValidator(_read_amount), WithJsonSchema({"type": "number"})]


def exact(number: Number) -> Exact:
    return number if isinstance(number, int) else Fraction(*_ratio(number))


def _ratio(number: Number) -> tuple[int, int]:
    if isinstance(number, float) and not _looks_typed(number):
        parts = round(number * _PLAIN_FRACTIONS)
        if number < _LARGEST_FRACTION and parts / _PLAIN_FRACTIONS == number:
            return Fraction(parts, _PLAIN_FRACTIONS).as_integer_ratio()
    return Decimal(repr(number)).as_integer_ratio()


def exact_sum(numbers: list[Number]) -> Exact:
    total = sum(numbers)
    if isinstance(total, int):
        return total
    unit, counts = Unit.counting(numbers)
    return Fraction(sum(counts), unit.parts)


def as_number(value: Exact) -> Number:
    """For a result: whole if it is, else the nearest float."""
    return value.numerator if value.denominator == 1 else float(value)


class Unit(NamedTuple):
    """A fraction of one, small enough to count some amounts in whole numbers."""

    parts: int

    @classmethod
    def counting(cls, amounts: list[Number]) -> tuple[Unit, list[int]]:
        """The largest unit for these amounts, and each of them in it."""
        if isinstance(sum(amounts), int):
            return cls(1), cast("list[int]", amounts)
        fractions = {amount: _ratio(amount) for amount in set(amounts)}
        parts = lcm(*[denominator for _, denominator in fractions.values()])
        counts = {amount: above * (parts // below) for amount, (above, below) in fractions.items()}
        return cls(parts), [counts[amount] for amount in amounts]

    def within(self, limit: Number) -> int:
        """How many whole units fit into a budget or a deadline."""
        return int(exact(limit) * self.parts)

    def number(self, count: int) -> Number:
        whole, rest = divmod(count, self.parts)
        return count / self.parts if rest else whole

    def expected(self, mean_count: float) -> float:
        """An average, to nine decimals beyond the unit's own."""
        return round(mean_count / self.parts, 8 + len(str(self.parts)))
