// One method for each thing that a listing must show. The tests find them by name.

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Demo;

public class Bag
{
    private readonly List<string> _labels = new();

    public int Count(string label)
    {
        string wanted = label.Trim();
        int count = 0;
        foreach (string each in _labels)
        {
            if (each == wanted)
            {
                count++;
            }
        }
        return count;
    }

    public void Add(string label) => _labels.Add(label);

    public string Describe(string label) => "A bag of " + label.Trim() + " with " + _labels.Count;
}

public static class Flow
{
    public static int Regions(string text)
    {
        try
        {
            return int.Parse(text);
        }
        catch (FormatException error) when (error.Message.Length > 3)
        {
            return -1;
        }
        catch (OverflowException)
        {
            return -2;
        }
        finally
        {
            Console.WriteLine(text);
        }
    }

    public static int Switch(int choice, int value)
    {
        switch (choice)
        {
            case 0: return value + 11;
            case 1: return value * 13;
            case 2: return value ^ 17;
            case 3: return value - 19;
            case 4: return value << 3;
            case 5: return value >> 2;
            default: return 0;
        }
    }

    public static long Sum(int[] values)
    {
        long total = 0;
        for (int index = 0; index < values.Length; index++)
        {
            total += values[index];
        }
        return total;
    }

    public static double Scale(double length, double factor) => (length * factor) + 2.5;

    public static int ManyArguments(int a, int b, int c, int d, int e, int f, int g, string last) =>
        a + b + c + d + e + f + g + last.Trim().Length;

    public static int LargeFrame(int count)
    {
        Span<byte> buffer = stackalloc byte[count];
        buffer.Fill(7);
        return buffer.IndexOf((byte)count);
    }

    public static int Checked(int value)
    {
        if (value < 0)
        {
            throw new ArgumentOutOfRangeException(nameof(value), value, "Rarely reached.");
        }
        return value * 3;
    }

    public static async Task<int> Later(Task<int> first) => await first + 1;

    public static IEnumerable<int> Squares(int count)
    {
        for (int index = 0; index < count; index++)
        {
            yield return index * index;
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static int NeverPrecompiled(int value) => value + 1;
}

public static class Liveness
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Pause() => GC.KeepAlive(null);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Use(object value) => GC.KeepAlive(value);

    /// <summary>Two references are live over the first call, one over the second, and none over the last.</summary>
    public static int Dwindling(object first, object second)
    {
        Pause();
        Use(first);
        Use(second);
        return 1;
    }

    public static void Interior(ref int place)
    {
        Pause();
        place = 1;
    }

    public static unsafe byte Pinned(byte[] bytes)
    {
        fixed (byte* first = bytes)
        {
            Pause();
            return *first;
        }
    }
}

public struct Pair<TKey, TValue>
{
    public TKey Key;
    public TValue Value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public TKey[] Keys() => new[] { Key };

    public class Nested<TExtra>
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static TExtra Pick<TOther>(TKey key, TExtra extra, TOther other) => extra;
    }
}

public struct Point
{
    public int X;
    public int Y;

    public static implicit operator long(Point point) => point.X;
}

public static class Names
{
    private static ReadOnlySpan<byte> Primes => new byte[] { 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37 };

    public static byte Prime(int index) => Primes[index];

    public static string Literal() => "tab\t\"quoted\" \u001b[31m é \U0001F600 \ud800";

    public static Point[] Instances(Pair<Point, int> pair)
    {
        Pair<Point, int>.Nested<Point>.Pick(pair.Key, pair.Key, pair.Key);
        return pair.Keys();
    }

    public static unsafe void Shapes(
        ref int byRef, out string result, in Point readOnly, int? maybe, int[][,] jagged, byte** pointer,
        delegate*<int, void> function) => result = "";

    public static int Overload(int value) => value;

    public static int Overload(string value) => value.Length;

    public static int Overload(byte[] value) => value.Length;

    public static Func<int, int> Lambda(int step) => value => value + step;

    public static Bag Casts(object value) => value as Bag ?? (Bag)Activator.CreateInstance(typeof(Bag));

    public static int Größe() => 42;

    [DllImport("libc", EntryPoint = "getpid")]
    public static extern int ProcessId();
}

public static class Program
{
    public static void Main(string[] arguments)
    {
        var bag = new Bag();
        bag.Add("apple");
        Console.WriteLine(bag.Count(" apple ") + Flow.Regions("1") + Liveness.Dwindling(bag, arguments));
    }
}
