// With --strip-il-bodies, crossgen2 keeps the IL of generic methods and of those that it does not compile.
using System;
using System.Runtime.CompilerServices;

public static class Stripped
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Callee() => Console.Beep();

    public static void Inlined() => Callee();

    public static void Fail() => throw new NotSupportedException();

    public static T Last<T>(T[] items) => items[^1];

    public static void Inlines<T>() => Inlined();
}
