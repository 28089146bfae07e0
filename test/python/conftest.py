"""Options, markers and fixtures that all tests share."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path

import pytest
from filelock import FileLock


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked `long`")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: a sweep that runs only with --long")
    config.addinivalue_line("markers", "hub: downloads a model from Hugging Face")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        long = [item for item in items if item.get_closest_marker("long")]
        items[:] = [item for item in items if not item.get_closest_marker("long")]
        config.hook.pytest_deselected(items=long)


@pytest.fixture(scope="session")
def zoo_onnx(pytestconfig, tmp_path_factory):
    """`zoo_onnx("bert.dynamo")` is the path of that export; `"bert"` means `"bert.legacy"`.

    Each file is written once, into pytest's cache or the folder that TMS_ZOO_DIR names.
    """
    if "TMS_ZOO_DIR" in os.environ:
        folder = Path(os.environ["TMS_ZOO_DIR"])
        folder.mkdir(parents=True, exist_ok=True)
    elif hasattr(pytestconfig, "cache"):
        folder = pytestconfig.cache.mkdir(f"zoo-{_zoo_version()}")
    else:
        folder = tmp_path_factory.mktemp("zoo")

    def get(name):
        stem = name.removesuffix(".onnx") if "." in name else f"{name}.legacy"
        path = folder / f"{stem}.onnx"
        if not path.exists():
            with FileLock(folder / f"{stem}.lock"):
                if not path.exists():
                    import zoo

                    zoo.export_file(stem, partial := folder / f"{stem}.partial")
                    partial.replace(path)
        return path

    return get


def _zoo_version():
    """Changes with anything that changes the exports."""
    versions = [version(name) for name in ("torch", "transformers", "onnxscript")]
    source = Path(__file__).with_name("samples").joinpath("zoo.py").read_text()
    return hashlib.sha256(repr((versions, source)).encode()).hexdigest()[:12]
