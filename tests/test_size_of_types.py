"""`size --by type` counts what a compiler nests in a type with that type."""

from harness import DEMO, document, framework, sdk_folder


def types(*arguments):
    return {group["name"]: group for group in document("size", *arguments)["groups"]}


def test_code_that_moves_out_of_state_machines_is_no_growth():
    old, new = (framework(f"linux-x64-{version}") / "System.Net.Http.dll" for version in ("10.0.12", "11.0.0"))
    found = types(new, "--base", old, "--by", "type")
    pool = found["System.Net.Http.HttpConnectionPool"]
    assert (pool["base_size"], pool["size"]) == (122_747, 114_323)
    assert "System.Net.Http.Http2Connection.Http2Stream" in found
    assert not [name for name in found if ".<>" in name or ">d__" in name]


def test_a_closure_keeps_its_name_among_the_methods_of_its_type():
    owners = {name for name, group in types(DEMO, "--by", "type,method").items()
              if any("<Lambda>" in method["name"] for method in group["groups"])}
    assert len(owners) == 1 and "<" not in owners.pop()


def test_the_closures_of_other_languages():
    for image, mark in [("FSharp/FSharp.Build.dll", "@"),
                        ("Roslyn/bincore/Microsoft.CodeAnalysis.VisualBasic.dll", "_Closure$")]:
        found = types(sdk_folder() / image, "--by", "type,method")
        assert any(mark in method["name"] for group in found.values() for method in group["groups"])
        assert not [name for name in found if mark in name]
