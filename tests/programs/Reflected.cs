// Reaches generic instances only by reflection, so that no compiler can find them, and has one hot interface call.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Reflected;

public struct Point { public int X, Y; }

public enum Colour : byte { Red }

public struct Pair<A, B> { public A First; public B Second; }

public class Outer<T>
{
    public class Inner<U>
    {
        public static int Reached_Nested<V>(T t, U u, V v) => Unsafe.SizeOf<V>();
    }
}

public static unsafe class Box<T>
{
    public static int Reached_Plain() => Unsafe.SizeOf<T>();
    public static int Reached_Overload(T item) => 1;
    public static int Reached_Overload(int item, T other) => 2;
    public static int Reached_Arrays(T[,] grid, T[][] rows) => 3;
    public static int Reached_Foreign(List<T> list, Dictionary<string, T>.KeyCollection keys) => 4;
    public static int Reached_Pointers(int* pointer, delegate* unmanaged[Cdecl]<int, void> function) => 5;
    public static int Reached_Größe(out T item) { item = default; return 6; }
}

public class Modified<T>
{
    public virtual int Reached_Modifier(in T item) => 7;
}

public interface IShape { int Area(); }

public class Square : IShape { public int Area() => 4; }

public class Circle : IShape { public int Area() => 3; }

public static class Program
{
    public static int Reached_Method<T>(T item) => Unsafe.SizeOf<T>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Measure(IShape shape, int turn) => turn % 4 == 0 ? 0 : shape.Area();

    static void PrepareAll(Type type, params Type[] arguments)
    {
        foreach (var method in type.GetMethods(BindingFlags.Public | BindingFlags.Static | BindingFlags.Instance))
        {
            if (method.Name.StartsWith("Reached_", StringComparison.Ordinal))
            {
                var exact = method.IsGenericMethod ? method.MakeGenericMethod(arguments) : method;
                Type[] all = [.. type.GetGenericArguments(), .. exact.GetGenericArguments()];
                RuntimeHelpers.PrepareMethod(exact.MethodHandle, Array.ConvertAll(all, each => each.TypeHandle));
            }
        }
    }

    public static void Main(string[] arguments)
    {
        if (arguments is ["hot"])
        {
            IShape shape = new Square();
            for (int turn = 0; turn < 4000; turn++)
                Measure(shape, turn);
            PrepareAll(typeof(Program), typeof(short));
            return;
        }
        Type[] types = arguments is ["foreign"]
            ? [typeof(Guid)]
            : [typeof(long), typeof(Point), typeof(Colour), typeof(Pair<Point, string>)];
        foreach (var type in types)
        {
            PrepareAll(typeof(Program), type);
            PrepareAll(typeof(Box<>).MakeGenericType(type));
            PrepareAll(typeof(Modified<>).MakeGenericType(type));
            PrepareAll(typeof(Outer<>.Inner<>).MakeGenericType(type, typeof(string)), typeof(double));
        }
    }
}
