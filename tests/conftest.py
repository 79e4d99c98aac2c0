"""What every test shares: a quiet environment of its own, and a tiny trained model."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Set before any test module imports MLflow, DVC or torch, and inherited by every subprocess.
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DO_NOT_TRACK="true", DVC_NO_ANALYTICS="true")
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Run as a SLURM job, the tests would be held to its layout.
for name in [name for name in os.environ if name.startswith("SLURM_")]:
    del os.environ[name]

# A test must never reach the stores or the project of whoever runs it.
for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "DVC_ROOT", "ATTNMT_STUDY"):
    os.environ.pop(name, None)

# A shell starts background jobs with Ctrl-C ignored, and commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_dvc_site_cache(tmp_path_factory):
    os.environ["DVC_SITE_CACHE_DIR"] = str(tmp_path_factory.mktemp("dvc-site-cache"))


@pytest.fixture(autouse=True)
def no_worker_process_fails(caplog):
    """The main process redoes a failed worker's job, so only the log shows that it failed."""
    yield
    assert not [each for each in caplog.get_records("call") if each.name.endswith(".processes")]


@pytest.fixture(scope="session")
def tiny_model():
    """A format 1 model folder, trained on the synthetic Spanish-English corpus."""
    return Path(__file__).parent / "fixtures" / "model-v1"


@pytest.fixture
def short_limit(monkeypatch):
    """A length limit that no sentence fits in."""
    from attnmt.inference.protect import Protector

    task = Protector.task
    monkeypatch.setattr(Protector, "task", lambda *args: task(*args)._replace(max_length=2))
