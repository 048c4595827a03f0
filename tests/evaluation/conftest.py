import numpy as np
import pandas as pd
import pytest

from featurestore.evaluation import assessing
from tests.support import project

SPLITS = {
    "train": ["2024-01-01", "2024-06-30"],
    "validation": ["2024-07-01", "2024-08-31"],
    "calibration": ["2024-09-01", "2024-10-31"],
    "test": ["2024-11-01", "2024-12-31"],
}
DEFINITIONS = {
    "orders": """
        {{ source(key="id", event_time="placed", facts=["shop", "size", "colour", "noise", "blank"],
                  outcomes={"ended": ["ending", "cost"]}) }}
        select * from {{ seed("orders") }}""",
    "shop_history": """
        {{ feature(entity="shop") }}
        select s.shop, s.as_of, count(o.id) as ended_orders, avg((o.ending = 'returned')::int) as return_rate
        from {{ spine() }} as s
        left join {{ ref("orders") }} as o on o.shop = s.shop and o.placed < s.as_of and o.ended < s.as_of
        group by all""",
    "outcome": """
        {{ label(entity="id", horizon="10 days") }}
        select s.id, s.as_of, coalesce(o.ending = 'returned', false) as returned, o.cost
        from {{ spine() }} as s left join {{ ref("orders") }} as o on o.id = s.id and o.ended <= s.matures_at""",
    "sent_back": """
        {{ label(entity="id", horizon="10 days", event="returned", competing=["kept"], censoring=["lost"]) }}
        select s.id, s.as_of, o.ended as ended_at, o.ending as ended_as
        from {{ spine() }} as s join {{ ref("orders") }} as o on o.id = s.id and o.ended <= s.matures_at""",
}


def orders(rows=2400, seed=0):
    rng = np.random.default_rng(seed)
    size, shop = rng.normal(size=rows), rng.integers(0, 40, rows)
    placed = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 400, rows)), "D")
    returned = rng.random(rows) < 1 / (1 + np.exp(0.5 - 1.5 * size - (shop % 4 - 1.5)))
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "shop": [f"s{number}" for number in shop],
            "placed": placed.date,
            "size": size,
            "colour": rng.choice(["red", "green", "rare"], rows, p=[0.5, 0.48, 0.02]),
            "noise": rng.normal(size=rows),
            "blank": np.nan,
            "ended": (placed + pd.to_timedelta(rng.integers(1, 13, rows), "D")).date,
            "ending": np.where(rng.random(rows) < 0.15, "lost", np.where(returned, "returned", "kept")),
            "cost": 10 + 3 * size + rng.normal(size=rows),
        }
    )


def dataset(without=(), columns="size, colour, noise, blank", **header):
    splits = {name: days for name, days in SPLITS.items() if name not in without}
    header = {
        "key": "id",
        "features": ["shop_history"],
        "labels": ["outcome", "sent_back"],
        "splits": splits,
        "data_through": "2024-12-31",
    } | header
    arguments = ", ".join(f"{name}={value!r}" for name, value in header.items())
    return f"{{{{ dataset({arguments}) }}}}\nselect id, shop, placed as as_of, {columns} from {{{{ ref('orders') }}}}"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Makes a project of orders, or changes it."""
    monkeypatch.setattr(assessing, "RESAMPLES", 200)

    def make(frame=None, files=None, **header):
        definitions = DEFINITIONS | {"returns": dataset(**header)} | (files or {})
        return project(tmp_path, definitions, seeds={"orders": orders() if frame is None else frame})

    return make
