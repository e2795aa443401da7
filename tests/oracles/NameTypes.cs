// Prints ClrMD's name for each type whose hexadecimal address is a line of the input: NameTypes DUMP
using System;
using System.Linq;
using Microsoft.Diagnostics.Runtime;

using var target = DataTarget.LoadDump(args[0], new DataTargetOptions { SymbolPaths = [] });
using var runtime = target.ClrVersions.Single().CreateRuntime();
while (Console.ReadLine() is { } line)
    Console.WriteLine(runtime.GetTypeByMethodTable(Convert.ToUInt64(line, 16))?.Name);
