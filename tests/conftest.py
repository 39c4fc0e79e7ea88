import os
from pathlib import Path

import pytest
from hypothesis import settings
from toy import TINY, run_task, write_corpus

from dfgen.files import read_json

os.environ["WANDB_MODE"] = "offline"
os.environ["HF_HUB_OFFLINE"] = "1"

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def train(corpus, tmp_path_factory):
    """Runs a job on the toy corpus in this process, with one store for all tests, and returns its metrics."""
    store = tmp_path_factory.mktemp("store")

    def run(*overrides):
        output = tmp_path_factory.mktemp("output")
        run_task(*TINY, f"dataset.path={corpus}", f"store_dir={store}", f"output_dir={output}", *overrides)
        return read_json(output / "metrics.json") | {"output_dir": output}

    return run


@pytest.fixture(scope="session")
def continuous_model(train):
    return Path(train("model=dfgen_c")["model_dir"])


@pytest.fixture(scope="session")
def discrete_model(train):
    return Path(train("model=dfgen_d")["model_dir"])


@pytest.fixture(scope="session")
def plain_model(train):
    return Path(train("model=seq2seq_att")["model_dir"])
