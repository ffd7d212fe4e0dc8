import subprocess

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Runs the program, and returns all that it printed."""

    def run(*words, code=0):
        done = subprocess.run(
            ["mlptrain", *map(str, words)], capture_output=True, text=True, timeout=100
        )
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def train(cli):
    """Trains a small network on a file, and returns the bytes of its model."""

    def run(file, *settings, code=0):
        with open("c.toml", "w") as config:
            config.write(f"data.file = '{file}'\nmodel.hidden = [6]\ntrain.steps = 40\n")
        words = [word for setting in settings for word in ("--set", setting)]
        said = cli("c.toml", "-o", "run", "--fresh", *words, code=code)
        if code != 0:
            return said
        with open("run/model.h5", "rb") as model:
            return model.read()

    return run


@pytest.fixture
def frame():
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "speed": random.normal(size=300).round(6),
            "soil": pd.Categorical(random.choice(["wet", "dry", "größer"], 300)),
            "count": random.integers(0, 50, 300),
        }
    )
    table["wear"] = (table.speed * (table.soil == "wet") + table["count"] / 50).round(6)
    return table
