// Loads every type of the assemblies in the given folders, with the generic instances that their fields and base classes
// are, and prints where the runtime put each field, in the words that check_fields.cpp reads.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic |
                              BindingFlags.Instance | BindingFlags.Static;
var files = args.SelectMany(folder => Directory.GetFiles(folder, "*.dll"))
    .DistinctBy(Path.GetFileName).ToDictionary(Path.GetFileNameWithoutExtension);
AssemblyLoadContext.Default.Resolving += (context, name) =>
    files.TryGetValue(name.Name, out var path) ? context.LoadFromAssemblyPath(path) : null;

using var output = new StreamWriter(Console.OpenStandardOutput());
var seen = new HashSet<Type>();
foreach (var name in files.Keys)
{
    foreach (var type in Assembly.Load(name).GetTypes())
    {
        Visit(type, 0);
    }
}

void Visit(Type type, int depth)
{
    if (type is null || type.ContainsGenericParameters || type.IsFunctionPointer || depth > 8 || !seen.Add(type))
    {
        return;
    }
    if (type.HasElementType)
    {
        Visit(type.GetElementType(), depth + 1);
        return;
    }
    var fields = type.GetFields(Declared)
        .Where(field => !field.IsLiteral && !field.Attributes.HasFlag(FieldAttributes.HasFieldRVA)).ToList();
    // Following values takes these for what they stand for, and never for their fields.
    if (fields.Count > 0 && !type.IsEnum && !type.IsPrimitive && type != typeof(string) && type != typeof(Array))
    {
        output.WriteLine($"{Words(type)} {string.Join(' ', fields.Select(Place))}");
    }
    Visit(type.BaseType, depth + 1);
    fields.ForEach(field => Visit(field.FieldType, depth + 1));
}

static string Place(FieldInfo field)
{
    // A FieldDesc is a pointer, a word of flags, and the offset in the low 27 bits of the next.
    var offset = Marshal.ReadInt32(field.FieldHandle.Value, IntPtr.Size + 4) & 0x7ffffff;
    if (!field.IsStatic)
    {
        return $"-1 {offset + (field.DeclaringType.IsValueType ? 0 : IntPtr.Size)} {field.Name}";
    }
    var type = field.FieldType;
    var isPlain = type.IsPrimitive || type.IsEnum || type.IsPointer || type.IsFunctionPointer;
    return $"{(field.IsDefined(typeof(ThreadStaticAttribute)) ? 2 : 0) + (isPlain ? 0 : 1)} {offset} {field.Name}";
}

static string Words(Type type)
{
    Type[] numbers = [typeof(bool), typeof(char), typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int),
                      typeof(uint), typeof(long), typeof(ulong), typeof(float), typeof(double)];
    if (type.IsPrimitive)
    {
        return $"element {(numbers.Contains(type) ? Array.IndexOf(numbers, type) + 2 : 0x18)}";
    }
    if (type.IsArray)
    {
        return type.IsSZArray && !type.GetElementType().IsPointer ? $"vector {Words(type.GetElementType())}" : "element 20";
    }
    return string.Join(' ', [type.Assembly.GetName().Name, type.MetadataToken, type.GenericTypeArguments.Length,
                             .. type.GenericTypeArguments.Select(Words)]);
}
