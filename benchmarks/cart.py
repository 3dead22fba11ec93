from benchmarks.common import fresh, generated, header, row, seconds
from benchmarks.trees import BUDGET, LARGE, REAL, Race, floor_verdict, mean_cells, mean_verdict, our_fit, real_table
from engine import CART, CompactTree


def fully_grown(title, tables, races):
    yield header(title, *Race.HEADS, "Our leaves", "Its leaves")
    for name, (X, y) in tables:
        races.append(race := Race(name, CART(), X, y, {}))
        yield row(*race.cells(), f"{race.ours.result:,}", f"{race.their_leaves:,}")


def run():
    real, large = [], []
    yield from fully_grown("CART, fully grown, real tables", ((name, real_table(name)) for name in REAL), real)
    yield row(*mean_cells(real), "", "")
    yield f"\n{mean_verdict(real, 2)}\n"
    makers = [*LARGE.items(), ("continuous", lambda: generated(300_000))]
    yield from fully_grown("CART, fully grown, generated tables", ((name, make()) for name, make in makers), large)
    yield f"\n{floor_verdict(large, 5)}\n"
    yield header("CompactTree, every size up to 32 leaves", "Splitlab", "Memory")
    tables = {name: real_table(name) for name in ("digits", "churn", "hotel")} | {"continuous": generated(100_000)}
    for name, (X, y) in tables.items():
        time, megabytes, _ = fresh(our_fit, CompactTree(), X, y, budget=BUDGET)
        yield row(f"{name}, {len(X):,} × {X.shape[1]}", seconds(time), f"{megabytes:.0f} MB")
