import os
import shutil

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, other_tool, unavailable  # noqa: E402


@pytest.fixture(scope="session")
def mapped_samples(tmp_path_factory):
    """The samples compiled afresh, each with the compiler's own map file beside it."""
    if shutil.which("dotnet") is None:
        unavailable("the .NET SDK is not installed")
    folder = tmp_path_factory.mktemp("samples")
    other_tool(ROOT / "scripts/make-samples", folder, env={**os.environ, "MAPS": "1"})
    return folder
