// Has the JIT compile one of each thing that code can refer to, prints a line, and waits for the end of its input.
using System;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Held;

interface IShape
{
    int Sides();
}

class Line : IShape
{
    public int Sides() => 1;
}

class Square : IShape
{
    public int Sides() => 4;
}

static class Uses
{
    static int count;
    static string label;
    static (long, long) pair;
    // Its address is a constant in optimised code, and it is no literal.
    static readonly string secret = new(Array.ConvertAll("o`rrvnqc".ToCharArray(), letter => (char)(letter + 1)));
    static readonly nint secretAddress = Pin(secret);

    static nint Pin(string text) => GCHandle.Alloc(text, GCHandleType.Pinned).AddrOfPinnedObject();

    const MethodImplOptions Apart = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    [MethodImpl(Apart)]
    public static bool Kind(object shape) => shape.GetType() == typeof(
#if NEW
        Square
#else
        Line
#endif
    );

    [MethodImpl(Apart)]
    public static string Text() =>
#if NEW
        "beta";
#else
        "alpha";
#endif

    [MethodImpl(Apart)]
    public static Type Reflect() => typeof(Dictionary<string, int[,]>);

    [MethodImpl(Apart)]
    public static long Statics(string text)
    {
        label = text;
        return ++count + ++pair.Item2;
    }

    [MethodImpl(Apart)]
    public static int Dispatch(IShape shape) => shape.Sides() + 1;

    [MethodImpl(Apart)]
    public static object Shared<T>() => new List<T>();

    [MethodImpl(Apart)]
    public static nint Secret() => secretAddress;

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static int Plain(ref long value, DayOfWeek day) => label.Length;

    public static int Loop()
    {
        long total = 0;
        for (int index = 0; index < 200_000; index++)
            total += Plain(ref total, 0);
        return (int)total;
    }

    static void Main()
    {
        Kind(new Line());
        Statics(Text() + Reflect().Name.Length + secret.Length);
        Dispatch(new Line());
        Dispatch(new Square());
        Shared<string>();
        Secret();
        Loop();
        Expression<Func<Line, int[], DayOfWeek>> dynamic = (line, numbers) => DayOfWeek.Monday;
        dynamic.Compile()(null, null);
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } line)
            Console.WriteLine(line);
    }
}
