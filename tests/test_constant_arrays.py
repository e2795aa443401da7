"""How much a listing shows of data whose address the code takes."""

import struct

import pytest

from harness import ROOT, crossgen2, csharp_compiler, only_method


@pytest.fixture(scope="module")
def il(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "Tables.dll"
    csharp_compiler("-target:library", f"-out:{path}", ROOT / "tests/programs/Tables.cs", references="linux-x64-11.0.0")
    return path


@pytest.mark.parametrize("rid", ["linux-x64", "linux-arm64"])
def test_a_composites_copy_of_an_array_is_shown_whole(il, tmp_path, rid):
    crossgen2(il, "--composite", "--out", tmp_path / "All.dll", version="11.0.0", rid=rid)
    primes = [2, 3, 5, 7, 11, 13, 17, 19, 23]
    for method, values in ("Prime", primes), ("SmallPrime", primes[:5]):
        data = only_method("disasm", tmp_path / il.name, f"Tables.{method}")["data"]
        assert "".join(line["bytes"] for line in data) == struct.pack(f"<{len(values)}i", *values).hex()
