from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from planwork_core.diff import longest_rising


@given(st.lists(st.integers(0, 20), unique=True, max_size=8))
def test_it_is_one_of_the_longest(numbers):
    parts = (list(part) for size in range(len(numbers) + 1) for part in combinations(numbers, size))
    rising = [part for part in parts if part == sorted(part)]
    assert longest_rising(numbers) in [part for part in rising if len(part) == len(rising[-1])]
