// Prints a C# class with a method for each hardware intrinsic that the runtime has in the namespace given, which is
// X86 or Arm. Compiled, it holds every instruction that the JIT has for them.

using System;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Reflection;

static string Name(Type type) =>
    type == typeof(void) ? "void"
    : type.IsPointer ? Name(type.GetElementType()) + "*"
    : type.IsGenericType ? $"{type.Namespace}.{type.Name.Split('`')[0]}<{string.Join(", ", type.GetGenericArguments().Select(Name))}>"
    : type.FullName.Replace('+', '.');

// Without a constant, the JIT calls a method that switches over every value.
static string Constant(ParameterInfo parameter) =>
    parameter.GetCustomAttribute<ConstantExpectedAttribute>() is { } expected
        ? $"({Name(parameter.ParameterType)})({Convert.ToInt64(expected.Min ?? 0)})"
        : null;

var methods = typeof(object).Assembly.GetExportedTypes()
    .Where(type => type.Namespace == "System.Runtime.Intrinsics." + args[0])
    .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly))
    .Where(method => !method.IsSpecialName && !method.IsGenericMethod)
    .Where(method => !method.GetParameters().Any(parameter => parameter.ParameterType.IsByRef));
Console.WriteLine("public static unsafe class Intrinsics {");
foreach (var (index, method) in methods.Index())
{
    var parameters = method.GetParameters();
    var declared = parameters.Where(each => Constant(each) == null).Select(each => $"{Name(each.ParameterType)} p{each.Position}");
    var passed = parameters.Select(each => Constant(each) ?? $"p{each.Position}");
    Console.WriteLine($"public static {Name(method.ReturnType)} {method.DeclaringType.Name}_{method.Name}_{index}({string.Join(", ", declared)}) " +
                      $"=> {Name(method.DeclaringType)}.{method.Name}({string.Join(", ", passed)});");
}
Console.WriteLine("}");
