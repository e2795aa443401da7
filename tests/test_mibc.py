"""MIBC profiles: those of Microsoft's runtime packs."""

from harness import cached, document, framework


def standard_profile(version):
    return cached(f"nuget/microsoft.netcore.app.runtime.linux-x64/{version}/tools/StandardOptimizationData.mibc")


def counts(method):
    return [(record["il"], record["other"], *record["values"]) for record in method["records"]
            if record["kind"].startswith(("Edge", "BasicBlock"))]


def test_a_runtime_packs_profile_says_what_crossgen2_embeds_of_it():
    profile = standard_profile("11.0.0")
    (file,) = document("info", profile)["files"]
    assert file["kind"] == "mibc"
    assert file["profiled_methods"] == sum(each["profiled_methods"] for each in file["assemblies"]) > 40000

    # The compiler's reading of the same file is in the framework that was built with it.
    image = framework("linux-x64-11.0.0") / "System.Text.Json.dll"
    (section,) = document("dump", image, "--section", "pgo")["sections"]
    embedded = [counts(each) for each in section["entries"] if ".Utf8JsonReader." in each["method"].partition("(")[0]]
    ours = [counts(method) for method in document("dump", profile, "Utf8JsonReader")["methods"]]
    assert len(embedded) > 15 and all(each in ours for each in embedded)


def test_the_framework_has_the_methods_of_its_profile():
    result = document("methods", framework("linux-x64-6.0.36") / "System.Text.Json.dll", "--mibc",
                      standard_profile("6.0.36"))
    own = [method for method in result["methods"] if "outside" not in method]
    assert len(own) > 300 and sum(method["precompiled"] for method in own) > 0.95 * len(own)
    assert not any(method["precompiled"] for method in result["methods"] if "outside" in method)
    assert sum(result["profile"].values()) == document("info", standard_profile("6.0.36"))["files"][0][
        "profiled_methods"]
