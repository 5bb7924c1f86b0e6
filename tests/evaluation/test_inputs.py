"""encode and matrix."""

import pyarrow as pa
import pytest
import reference
from comparing import log_of, quietly, rows_of
from hypothesis import given
from strategies import portion, valid_cases

import sqlsplit

ROWS = [("v", "z", 1), ("v", "m", 2), ("v", "z", 3), ("v", "a", 4), ("b", "c", 1)]


def test_encode_numbers_train_first_and_each_group_sorted():
    split = sqlsplit.leave_last_out(log_of(ROWS)).encode(start=1)
    assert rows_of(split.user_map) == [("v", 1), ("b", 2)]
    assert rows_of(split.item_map) == [("m", 1), ("z", 2), ("a", 3), ("c", 4)]
    assert rows_of(split.train) == [(1, 2, 1), (1, 1, 2), (1, 2, 3)]
    assert rows_of(split.dropped) == [(2, 4, 1, "short_user")]
    assert split.encode().item_map.to_pydict() == {"id": list("mzac"), "index": [0, 1, 2, 3]}


@pytest.mark.slow
@portion(0.6)
@given(valid_cases(most_cleaning=1))
def test_the_maps_lead_back_to_the_same_rows(case):
    with quietly():
        split = case.splits(sqlsplit)[0]
    encoded = split.encode()
    for role in ("user", "item"):
        column = case.options[role]
        ids = reference.values(getattr(encoded, f"{role}_map")["id"])
        for ask in (lambda s: s.train, lambda s: s.test, lambda s: s.dropped):
            decoded = [n if n is None else ids[n] for n in ask(encoded)[column].to_pylist()]
            assert decoded == [v if v == v else None for v in reference.values(ask(split)[column])]


def test_a_matrix_has_one_shape_and_sums_repeats():
    table = log_of(ROWS).append_column("rating", pa.array([1.5, 2, 3, None, 5]))
    split = sqlsplit.leave_last_out(table).encode()
    assert split.matrix().toarray().tolist() == [[1, 2, 0, 0], [0, 0, 0, 0]]
    assert split.matrix(value="rating").toarray().tolist() == [[2, 4.5, 0, 0], [0, 0, 0, 0]]
    assert split.matrix("test").toarray().tolist() == [[0, 0, 1, 0], [0, 0, 0, 0]]
    assert split.matrix("validation").shape == (2, 4)
    with pytest.raises(sqlsplit.SplitError, match="'rating' is missing in some rows of test"):
        split.matrix("test", "rating")


def test_maps_and_matrices_need_an_encoded_split():
    split = sqlsplit.leave_last_out(log_of(ROWS))
    for ask in (split.matrix, lambda: split.user_map):
        with pytest.raises(sqlsplit.SplitError, match=r"encode\(\)"):
            ask()
