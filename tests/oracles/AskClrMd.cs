// AskClrMd DUMP types|code: for each hexadecimal address in the input, prints the name of the type that it is, or the
// size of the body that holds it.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.Diagnostics.Runtime;

using var target = DataTarget.LoadDump(args[0], new DataTargetOptions { SymbolPaths = [] });
// The dump is of the runtime that this runs on.
string reader = RuntimeEnvironment.GetRuntimeDirectory() + "libmscordaccore.so";
using var runtime = target.ClrVersions.Single().CreateRuntime(reader, ignoreMismatch: true);
while (Console.ReadLine() is { } line)
{
    ulong address = Convert.ToUInt64(line, 16);
    Console.WriteLine(args[1] == "types" ? runtime.GetTypeByMethodTable(address)?.Name
                                         : runtime.GetMethodByInstructionPointer(address)?.HotColdInfo.HotSize.ToString());
}
