import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from kernelglass.offline.scoring import BatchError
from kernelglass.offline.scoring.in_order import map_in_order, map_on_cores


def with_process(number):
    return number, os.getpid()


def die_late(number):
    return os._exit(1) if number > 10 else number


def test_a_long_stream_goes_to_workers_and_a_short_one_does_not():
    numbers, processes = zip(*map_on_cores(with_process, range(40), 2), strict=True)
    assert numbers == tuple(range(40))
    assert processes[0] == os.getpid() != processes[-1]
    assert {process for _, process in map_on_cores(with_process, range(3), 2)} == {os.getpid()}


def test_it_reads_only_a_little_ahead_and_fails_in_turn():
    read, results = [], []

    def chunks():
        for number in range(20):
            read.append(number)
            yield number
        raise ValueError("the end is unreadable")

    def consume(pool):
        for result in map_in_order(partial(pool.submit, str), chunks(), ahead=4):
            assert len(read) <= len(results) + 4
            results.append(result)

    with ThreadPoolExecutor(2) as pool, pytest.raises(ValueError, match="unreadable"):
        consume(pool)
    assert results == list(map(str, range(20)))


def test_a_dead_worker_is_reported():
    with pytest.raises(BatchError, match="fewer --workers"):
        list(map_on_cores(die_late, range(40), 2))
