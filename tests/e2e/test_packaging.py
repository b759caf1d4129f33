"""The one wheel holds everything. It is built from what is installed, so no network is needed."""

import configparser
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from balcao_runtime.db.migrate import packaged_migrations

ROOT = Path(__file__).parents[2]
EXAMPLE = Path("balcao_cli/example_agent.py")
PACKAGES = [path.parent for pattern in ("lib/*", "services/*/*") for path in ROOT.glob(f"{pattern}/__init__.py")]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, ROOT], check=True)
    (path,) = folder.glob("balcao-*-py3-none-any.whl")
    with zipfile.ZipFile(path) as wheel:
        wheel.extractall(folder / "unpacked")
    return folder / "unpacked"


def files_of(package):
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package.parent) for path in paths}


def test_the_wheel_holds_every_file_of_every_package_and_nothing_else(unpacked):
    shipped = {file for top in unpacked.iterdir() if top.suffix != ".dist-info" for file in files_of(top)}
    assert shipped == {EXAMPLE, *(file for package in PACKAGES for file in files_of(package))}
    assert (unpacked / EXAMPLE).read_bytes() == (ROOT / "examples/agent.py").read_bytes()
    assert {file.parent.name for file in shipped if file.suffix == ".sql"} == {"sql", "migrations"}


def test_the_wheel_installs_the_balcao_command(unpacked):
    entry_points = configparser.ConfigParser()
    entry_points.read(unpacked.glob("*.dist-info/entry_points.txt"))
    assert dict(entry_points["console_scripts"]) == {"balcao": "balcao_cli.main:app"}


def test_away_from_the_checkout_every_service_and_the_example_agent_load_and_every_migration_is_found(unpacked):
    script = """if True:
        import importlib, os, sys
        from balcao_cli.demo import load_agent
        from balcao_cli.main import Process
        from balcao_runtime.db.migrate import packaged_migrations
        for name in ["balcao_cli.up", *(f"balcao_{process}.service" for process in Process)]:
            importlib.import_module(name)
        assert load_agent()["__file__"].startswith(os.environ["PYTHONPATH"])
        for name, module in sys.modules.items():
            assert not name.startswith("balcao") or module.__file__.startswith(os.environ["PYTHONPATH"]), module
        print(*(migration.checksum for migration in packaged_migrations()))
    """
    environment = os.environ | {"PYTHONPATH": str(unpacked)}
    found = subprocess.check_output([sys.executable, "-BP", "-c", script], env=environment, cwd=unpacked, text=True)
    assert found.split() == [migration.checksum for migration in packaged_migrations()]
