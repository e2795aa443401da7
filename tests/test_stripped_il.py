"""An assembly that was compiled with --strip-il-bodies keeps some of its IL."""

import pytest

from harness import ROOT, crossgen2, csharp_compiler, document, only_method, text


@pytest.fixture(scope="module")
def il(tmp_path_factory):
    path = tmp_path_factory.mktemp("stripped") / "Stripped.dll"
    csharp_compiler("-target:library", f"-out:{path}", ROOT / "tests/programs/Stripped.cs",
                    references="linux-x64-11.0.0")
    return path


@pytest.fixture(scope="module", params=[[], ["--strip-inlining-info"]], ids=["inlining", "no-inlining"])
def image(il, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("composite")
    crossgen2(il, "--composite", "--strip-il-bodies", *request.param, "--out", folder / "All.dll", version="11.0.0")
    return folder / il.name


def test_only_a_stub_counts_as_stripped(image):
    assert "No IL: it was stripped" in text("disasm", image, "Stripped.Callee", "--il")
    kept = text("disasm", image, "Stripped.Last", "--il")
    assert "ldlen" in kept and "No IL" not in kept
    assert only_method("methods", image, "--missing")["likely_reason"] == "always-throws"


def test_verify_compares_the_il_that_was_kept_unless_an_inlinee_was_stripped(image):
    report = document("verify", image)
    assert report["findings"] == [] and (report["summary"]["methods"], report["summary"]["methods_with_il"]) == (4, 1)
