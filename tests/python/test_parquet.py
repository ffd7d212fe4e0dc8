"""Files that pyarrow writes and reads."""

import decimal
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"row_group_size": 37, "compression": "zstd"},
        {"use_dictionary": False, "data_page_version": "2.0"},
    ],
)
def test_it_trains_as_the_csv_does(train, frame, options):
    frame.insert(0, "day", pd.date_range("2020-01-01", periods=len(frame)))
    frame.insert(1, "fine", frame.speed > 0)
    frame.loc[5, "speed"] = frame.loc[9, "soil"] = None
    frame.to_csv("d.csv", index=False)
    frame.set_axis(frame.index[::-1].to_numpy() * 3).rename_axis("key").to_parquet(
        "d.parquet", **options
    )
    assert train("d.parquet", "data.missing=mean") == train("d.csv", "data.missing=mean")


@pytest.mark.parametrize("seed", range(3))
def test_it_streams_and_shards_as_hdf5_does(train, cli, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(9000, 3)), columns=["a", "b", "y"])
    table.to_csv("d.csv", index=False)
    cli("convert", "d.csv", "-o", "d.h5")
    sizes = {
        "row_group_size": random.integers(500, 5000),
        "write_batch_size": random.integers(10, 200),
    }
    table.to_parquet("d.parquet", data_page_size=500, **sizes)
    settings = "data.memory_budget=60kB", "data.shards=2", "train.steps=300"
    assert train("d.parquet", *settings) == train("d.h5", *settings)


def test_every_type_of_number(cli):
    columns = {
        "int8": pa.array([-3, None], pa.int8()),
        "uint32": pa.array([4_000_000_000, None], pa.uint32()),
        "uint64": pa.array([2**63, None], pa.uint64()),
        "half": pa.array(np.array([-1.5, np.nan], np.float16)),
        "decimal": pa.array([decimal.Decimal("-12.25"), None], pa.decimal128(20, 2)),
    }
    pq.write_table(pa.table(columns), "d.parquet")
    found = json.loads(cli("inspect", "d.parquet", "--json"))["columns"]
    assert [(one["max"], one["missing"]) for one in found] == [
        (value, 1) for value in (-3, 4e9, 2**63, -1.5, -12.25)
    ]


@pytest.mark.parametrize("target", ["wear", "soil", "count"])
def test_predictions_are_those_of_the_csv(train, cli, frame, target):
    frame.to_parquet("d.parquet")
    train(
        "d.parquet",
        f"data.targets={target}",
        f"train.loss={'mse' if target == 'wear' else 'cross_entropy'}",
    )
    for output in ("p.csv", "p.parquet"):
        cli("predict", "run", "d.parquet", "-o", output)
    pd.testing.assert_frame_equal(
        pd.read_parquet("p.parquet"), pd.read_csv("p.csv"), check_dtype=False
    )


def test_a_nested_column_is_refused_only_if_it_is_used(train, frame):
    frame.insert(0, "path", [[1.0, 2.0]] * len(frame))
    frame.insert(1, "place", [{"x": 1, "y": 2}] * len(frame))
    frame.to_parquet("d.parquet")
    assert "'path' is nested" in train("d.parquet", code=2)
    model = train("d.parquet", "data.inputs=speed")
    frame[["speed", "wear"]].to_parquet("d.parquet")
    assert model == train("d.parquet")


def test_damaged_encrypted_and_oversized_files(train, frame):
    file = Path("d.parquet")
    frame.to_parquet(file, write_page_checksum=True)
    sound = file.read_bytes()
    for broken in (sound[:-9], sound[:500] + bytes(40) + sound[540:]):
        file.write_bytes(broken)
        assert "cut short or damaged" in train(file, code=2)
    file.write_bytes(b"PARE" + sound[4:-4] + b"PARE")
    assert "encrypted" in train(file, code=2)
    zeros = pa.table({f"c{i}": pa.nulls(10**7, pa.int8()) for i in range(30)})
    pq.write_table(zeros, file, row_group_size=10**7, max_rows_per_page=10**7)
    assert "unpacks to over" in train(file, code=2)


def test_doctor_lists_it(cli):
    assert {"Parquet", "Excel", "ONNX"} <= set(json.loads(cli("doctor", "--json"))["formats"])


def test_booleans_and_numbers_in_strings_are_read_as_from_the_csv(train, frame):
    frame = frame.assign(speed=frame.speed.astype(str), wear=frame.wear > 0.5)
    frame.to_csv("d.csv", index=False)
    for part in range(3):
        frame[100 * part : 100 * (part + 1)].to_parquet(f"d-{part}.parquet")
    loss = "train.loss=cross_entropy"
    assert train("d-*.parquet", loss) == train("d.csv", loss)
