"""Runs gdb and lldb on real processes and their core dumps."""

import re
import shutil
import subprocess

import pytest

from harness import BUILD, DEMO, TOOL, crossgen2, other_tool, run, text
from native_tools import line_of, require, running
from runtimes import compile_program, make_host

# Two frames of JIT code lie between Inner and Outer.
FRAMES = ["CallTree.Inner(int)", "CallTree.Busy(int)", "CallTree.Between(int)", "CallTree.Outer(int)",
          "CallTree.Main(string[])"]
DYNAMIC = "dynamicClass.lambda_method1(System.Runtime.CompilerServices.Closure)"
# As on a machine without the C library's debug package.
NO_DEBUG_FILES = ["set debug-file-directory /nowhere"]


def gdb(env, commands, *arguments, program=(TOOL, "gdb")):
    require("gdb")
    options = [word for command in commands for word in ("-ex", command)]
    output = subprocess.run(list(map(str, [*program, "-batch", *options, *arguments])), env=env, text=True, timeout=300,
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    assert "Python Exception" not in output and "Traceback" not in output and "internal-error" not in output, output
    return output


INSPECT = ["echo <stack>\\n", "bt", "echo </stack>\\n",
           "python while 'Inner' not in str(gdb.selected_frame().name()): gdb.selected_frame().older().select()",
           "print depth", "print product", "up 3", "print start", "print kept"]


def assert_inspected(output):
    stack = output[output.index("<stack>"):output.index("</stack>")]
    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(.*?) \(", stack, re.M)
    first = frames.index(FRAMES[0])
    assert frames[first:first + len(FRAMES)] == FRAMES, output
    assert re.search(rf"Inner\(int\) \(depth=42\) at \S*CallTree\.cs:{line_of('pause')}\n", stack), output
    assert re.search(rf"Outer\(int\) \(start=20\) at \S*CallTree\.cs:{line_of('outer')}\n", stack), output
    assert re.search(r"Busy\(int\) \(value=.*\) at \S*CallTree\.cs:\d+\n", stack), output
    assert "coreclr_execute_assembly" in frames and any("__libc_start" in frame for frame in frames), output
    assert re.findall(r"^\$\d+ = (.*)", output, re.M)[:4] == ["42", "42000", "20", "100"], output


def test_gdb_launches_breaks_and_finishes(call_tree, tool_environment):
    # With libthread_db, gdb fails on a thread that starts just as the process exits.
    output = gdb({**tool_environment, "DOTNET_EnableWriteXorExecute": "1"},
                 ["set libthread-db-search-path /nowhere",
                  "break CallTree.Outer", f"break CallTree.cs:{line_of('pause')}", "run", "continue", *INSPECT,
                  "frame 0", "next", "finish", "tbreak System.Console.WriteLine", "continue",
                  "bt 2", "delete 2", "run", "continue"],
                 "--args", "dotnet", call_tree, "return")
    assert_inspected(output)
    assert len(re.findall(r"Breakpoint 1, CallTree\.Outer\(int\) \(start=20\)", output)) == 2, output
    # This finish returns to JIT code, which cannot be written to.
    assert re.search(r" Pause\(\);\n(Note.*\n)?(0x\w+ in )?CallTree\.Busy.*\n.*\nValue returned is \$5 = 43042\n",
                     output), output
    assert re.search(r"#0 +System\.Console\.WriteLine\(long\) .*\n#1 .*CallTree\.Main", output), output
    assert "exited normally" in output, output


def test_gdb_unwinds_a_dynamic_method(call_tree, tool_environment):
    output = gdb(tool_environment, [*NO_DEBUG_FILES, "break CallTree.Outer", "run", "bt"],
                 "--args", "dotnet", call_tree, "dynamic")
    assert re.findall(r"^#\d+ +(?:0x\w+ in )?(.*?) \(", output, re.M)[:4] == [
        "CallTree.Outer(int)", DYNAMIC, "CallTree.ThroughExpression()", "CallTree.Main(string[])"], output


@pytest.mark.parametrize("release", [8, 11])
def test_gdb_unwinds_jit_code_at_every_instruction(call_tree, tool_environment, tmp_path, release):
    """.NET 8 does not publish its layout, so its JIT code has no names and is unwound in another way."""
    command = ["dotnet", call_tree]
    if release == 8:
        (tmp_path / "il").mkdir()
        il = compile_program("CallTree", tmp_path / "il")
        crossgen2(il, "--out", tmp_path / il.name, version="8.0.31")
        shutil.copy(il.with_suffix(".runtimeconfig.json"), tmp_path)
        command = [make_host(tmp_path / "host", release), tmp_path / il.name]
    (tmp_path / "steps.py").write_text("""
import re
gdb.execute("delete")
root, seen = gdb.selected_frame().older(), set()
expected = (root.pc(), int(root.read_register("rsp")), int(root.read_register("rbx")))
while gdb.selected_frame() != root:
    frame = gdb.selected_frame()
    seen |= {frame.pc()} if re.search('Busy|Between|None', str(frame.name())) else set()
    while frame.name() != "CallTree.Outer(int)":
        frame = frame.older()
    frame = frame.older()
    assert (frame.pc(), int(frame.read_register("rsp")), int(frame.read_register("rbx"))) == expected
    gdb.execute("stepi", to_string=True)
print("instructions of the JIT:", len(seen))
""")
    output = gdb(tool_environment, ["break CallTree.Outer", "run", "continue", f"source {tmp_path}/steps.py"],
                 "--args", *command, "twice")
    assert int(re.search(r"instructions of the JIT: (\d+)", output)[1]) > 40, output


def test_gdb_attaches_from_a_copy_of_the_command(call_tree, tool_environment, tmp_path):
    (tmp_path / "odd place").mkdir()
    copy = shutil.copy2(TOOL, tmp_path / "odd place")
    with running(call_tree, "wait", env=tool_environment) as process:
        output = gdb({**tool_environment, "R2RSCOPE_STORE": str(tmp_path / "odd store")}, INSPECT, "-p", process.pid,
                     program=(copy, "gdb"))
    assert_inspected(output)
    assert re.search(r"System\.Threading\.Thread\.Sleep\(int\) .* at .*odd store.*CoreLib\.dll\.il:\d+", output), output


def test_gdb_reads_a_core_with_the_script_in_a_gdbinit(core, tool_environment, tmp_path):
    other_tool("cmake", "--install", BUILD, "--prefix", tmp_path)
    script = tmp_path / "share/r2rscope/r2rscope_gdb.py"
    assert text("gdb", "--print-script") == script.read_text()
    (tmp_path / ".gdbinit").write_text(f"source {script}\n")
    env = {**tool_environment, "HOME": str(tmp_path), "R2RSCOPE_STORE": f"{tool_environment['HOME']}/.debug",
           "PATH": f"{BUILD}:{tool_environment['PATH']}"}
    assert_inspected(gdb(env, INSPECT, shutil.which("dotnet"), core, program=["gdb"]))


@pytest.mark.parametrize("settings", [[], NO_DEBUG_FILES])
def test_gdb_is_as_ever_on_other_programs(tool_environment, settings):
    output = gdb(tool_environment, [*settings, "break exit", "run", "bt", "continue"], "--args", "true")
    assert re.search(r"#0 .*exit", output) and "exited normally" in output and "r2rscope:" not in output, output


@pytest.mark.parametrize("source", ["process", "core"])
def test_lldb_takes_what_locate_prints(call_tree, core, tool_environment, tmp_path, source):
    require("lldb")

    def lldb(located, *target):
        (tmp_path / "images.lldb").write_text(text("locate", *located, env=tool_environment))
        return other_tool("lldb", "--batch", *target, "-s", tmp_path / "images.lldb", "-o", "bt", env=tool_environment)

    if source == "core":
        output = lldb(["--core", core], shutil.which("dotnet"), "-c", core)
    else:
        with running(call_tree, "wait", env=tool_environment) as process:
            output = lldb(["--pid", process.pid], "-p", process.pid)
    assert re.search(rf"CallTree\.Inner\(.*depth=42\) at CallTree\.cs:{line_of('pause')}\b", output), output
    assert re.search(r"CallTree\.Busy\(value=.*\) at CallTree\.cs:.*CallTree\.Between\(.*CallTree\.Outer\(", output,
                     re.S), output
    assert re.search(r"CallTree\.Main.*coreclr_execute_assembly", output, re.S), output


def test_an_image_that_is_not_the_one_in_the_core_is_not_used(core, tool_environment):
    image = core.parent / "an app/App.dll"
    original = image.read_bytes()
    time_stamp = original.index(b"PE\0\0") + 8
    try:
        for contents in (DEMO.read_bytes(), original[:time_stamp] + b"1234" + original[time_stamp + 4:]):
            image.write_bytes(contents)
            process = run("locate", "--core", core, env=tool_environment, status=2)
            assert "App.dll: is not the file that the process loaded" in process.stderr
            assert "CoreLib" in process.stdout and "App.dll" not in process.stdout
    finally:
        image.write_bytes(original)
    assert "is not a Linux core dump" in run("locate", "--core", TOOL, env=tool_environment, status=2).stderr
