"""The benchmarks are run by hand, so this keeps their requests in step with the contract."""

from benchmarks import world
from benchmarks.cases import CASES
from kg.operations import OPERATIONS


def test_every_operation_is_timed():
    assert {case.operation for case in CASES} == OPERATIONS.keys()


def test_a_block_has_the_size_that_the_tables_state():
    assert [len(batch) for batch in world.batches(range(1))] == [1000] * 10
