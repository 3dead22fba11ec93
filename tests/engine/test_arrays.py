import threading

import pytest

from engine import arrays


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(arrays, "THREADS", 3)


def test_threads_share_the_items_and_keep_their_order():
    all_three, done = threading.Barrier(3, timeout=30), []

    def work(item):
        if item in (0, 48, 49):
            all_three.wait()
        done.append(item)
        return -item

    assert arrays.map_threads(work, range(50)) == [-item for item in range(50)]
    assert sorted(done) == list(range(50))


def test_the_first_item_to_fail_is_the_one_reported():
    last_failed = threading.Event()

    def work(item):
        if item == 9:
            last_failed.set()
        elif item == 0:
            last_failed.wait(30)
        if item in (2, 9):
            raise ValueError(item)

    with pytest.raises(ValueError, match="2"):
        arrays.map_threads(work, range(10))
