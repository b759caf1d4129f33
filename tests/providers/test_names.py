"""scripts/check-providers keeps providers' names out of the rest of the services."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check-providers"
PROVIDERS = "services/ingest/balcao_ingest/providers"


@pytest.mark.parametrize(
    ("path", "text", "passes"),
    [
        ("services/a/rules.py", "metadata = MetricsMetaclass(revolution)", True),
        (f"{PROVIDERS}/__init__.py", "Waha()", True),
        (f"{PROVIDERS}/meta/calls.py", "# Meta", True),
        ("services/a/rules.py", 'if provider == "waha":', False),
        ("services/a/rules.py", "class MetaClient: ...", False),
        ("services/a/sql/q.sql", "SELECT is_zernio", False),
        ("services/a/waha.py", "", False),
        ("lib/balcao_runtime/x.py", "EVOLUTION_LIMIT = 1", False),
        (f"{PROVIDERS}/http.py", "# For WAHA.", False),
    ],
)
def test_only_a_providers_own_modules_may_name_it(tmp_path, path, text, passes):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(text)
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True, check=False)
    assert (result.returncode, path in result.stdout) == ((0, False) if passes else (1, True))
