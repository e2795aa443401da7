// Has the runtime load the precompiled code of some types, and then leaves a core dump for SOS to look at.
// Arguments: pairs of an assembly (a path, or a name) and a pattern for type names.

using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
    BindingFlags.Instance | BindingFlags.Static;

foreach (string[] pair in args.Chunk(2))
{
    Assembly assembly = File.Exists(pair[0]) ? Assembly.LoadFrom(pair[0]) : Assembly.Load(pair[0]);
    foreach (Type type in assembly.GetTypes().Where(type => Regex.IsMatch(type.FullName, pair[1])))
    {
        foreach (MethodInfo method in type.GetMethods(Declared))
        {
            if (!method.ContainsGenericParameters && method.GetMethodBody() != null)
            {
                RuntimeHelpers.PrepareMethod(method.MethodHandle);
                Console.WriteLine($"{assembly.Location} 0x{method.MetadataToken:x8}");
            }
        }
    }
}
Environment.FailFast("The dump is ready.");
