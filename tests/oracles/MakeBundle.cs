// Makes a single-file bundle with the SDK's own bundler.
// Arguments: the SDK's folder, the host, the output folder, the system, the .NET version, the packing, files.

using System;
using System.Collections;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

Assembly model = Assembly.LoadFrom(Path.Combine(args[0], "Microsoft.NET.HostModel.dll"));
Type Find(string name) => model.GetType("Microsoft.NET.HostModel.Bundle." + name, throwOnError: true);

string hostName = args[3] == "WINDOWS" ? "App.exe" : "App";
object options = Enum.Parse(
    Find("BundleOptions"), args[5] switch { "compress" => "EnableCompression", "in-place" => "None", _ => "BundleAllContent" });
dynamic bundler = Activator.CreateInstance(
    Find("Bundler"), hostName, args[2], options, (OSPlatform?)OSPlatform.Create(args[3]), (Architecture?)Architecture.X64,
    Version.Parse(args[4]), false, null, false);

var files = (IList)Activator.CreateInstance(typeof(System.Collections.Generic.List<>).MakeGenericType(Find("FileSpec")));
files.Add(Activator.CreateInstance(Find("FileSpec"), args[1], hostName));
foreach (string file in args.Skip(6))
{
    files.Add(Activator.CreateInstance(Find("FileSpec"), file, Path.GetFileName(file)));
}
Console.Write(bundler.GenerateBundle((dynamic)files));
