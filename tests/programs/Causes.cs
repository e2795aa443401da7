// Makes the JIT compile something for each cause that `startup` gives. Most of the methods are in Missing.cs.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using System.Threading;

public struct Point
{
    public int X, Y;
}

public class Amount : IAdditionOperators<Amount, Amount, Amount>
{
    public static Amount operator +(Amount left, Amount right) => left;
}

public static class Causes
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Reflected<T>() => typeof(T).Name;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Compares<T>(T left, T right) where T : IComparable<T> => left.CompareTo(right);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Hot(int value) => value * 7;

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "X")]
    public static extern ref int Accesses(ref Point point);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Generics()
    {
        new List<Point>().Insert(0, default);
        Compares(1.5, 2.5);
        typeof(Causes).GetMethod("Reflected").MakeGenericMethod(typeof(Point)).Invoke(null, null);
        StaticVirtual.Add(new Amount(), new Amount());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Emitted()
    {
        new Regex("a+b", RegexOptions.Compiled).IsMatch("aab");
        Expression.Lambda<Func<int>>(Expression.Constant(1)).Compile()();
        if (RuntimeFeature.IsDynamicCodeSupported)
        {
            var method = new DynamicMethod("HomeMade", null, null, typeof(Causes).Module);
            method.GetILGenerator().Emit(OpCodes.Ret);
            method.CreateDelegate<Action>()();
        }
    }

    // The JIT compiles each method whether or not it then runs to its end.
    static void CompileMissing()
    {
        const BindingFlags all = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static;
        foreach (var method in typeof(Compiled).Assembly.GetTypes().SelectMany(type => type.GetMethods(all)))
        {
            if (!method.ContainsGenericParameters && method.DeclaringType != typeof(Varargs))
            {
                try { RuntimeHelpers.PrepareMethod(method.MethodHandle); }
                catch (Exception) { }
            }
        }
        Pinvoke.close(-1);
        typeof(Causes).GetMethod("Accesses").Invoke(null, [new Point()]);
    }

    static int Main(string[] arguments)
    {
        Generics();
        Emitted();
        CompileMissing();
        Console.WriteLine("started");
        if (arguments is ["serve"])
        {
            using var asked = new ManualResetEventSlim();
            using var handler = PosixSignalRegistration.Create(PosixSignal.SIGTERM, context =>
            {
                context.Cancel = true;
                asked.Set();
            });
            while (!asked.Wait(1))
                Hot(1);
            new Queue<Point>().Enqueue(default);
        }
        return arguments is ["fail"] ? 3 : 0;
    }
}
