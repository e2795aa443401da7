// Converts an assembly to Webcil with the SDK's own converter.
// Arguments: the converter's assembly, the input, the output, and whether to wrap it in a module.

using System;
using System.Reflection;

Type type = Assembly.LoadFrom(args[0]).GetType("Microsoft.NET.WebAssembly.Webcil.WebcilConverter", throwOnError: true);
MethodInfo make = type.GetMethod("FromPortableExecutable");
object[] arguments = Array.ConvertAll(make.GetParameters(), each => each.Position < 2 ? args[each.Position + 1] : each.DefaultValue);
dynamic converter = make.Invoke(null, arguments);
converter.WrapInWebAssembly = bool.Parse(args[3]);
converter.ConvertToWebcil();
