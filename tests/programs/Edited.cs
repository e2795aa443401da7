// Compiled several ways for the tests of `diff`. EDIT changes one method. SHIFT changes none, but adds members that
// move every token, cell and generated name. SUBTLE makes changes that keep a method's size.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

#if SHIFT
public static class Added
{
    public static object Describe(double weight) => new { Label = "heavy " + Guid.NewGuid(), Weight = weight * 7.25 };
}
#endif

public static class Edited
{
#if SHIFT
    public static int Inserted(int[] values, int floor) => values.Where(each => each > floor).Sum(each => each ^ 5);

    public static int Filter(long[] values) => values.Count(each => each > 99);

    public static int Twice(int renamed, ref int total) => total += renamed * 2;
#else
    public static int Twice(int value, ref int sum) => sum += value * 2;
#endif

    public static int Filter(int[] values) => values.Count(each => each > 1);

    public static int Filter(short[] values) => values.Count(each => each > 1);

    public static int Spilled(int[] values)
    {
        int total = 0;
        foreach (int value in values)
        {
            total += value > 2 ? values.Count(each => each > 7) + values.Sum(Math.Abs) : 0;
        }
        return total;
    }

    public static int Captures(int[] values, int step)
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        int Local(int value) => value + step;
        return values.Sum(each => Local(each) * step);
    }

    public static async Task<int> Later(Task<int> first) => await first + await Task.Run(async () => await first);

    public static IEnumerable<int> Squares(int count)
    {
        for (int index = 0; index < count; index++)
        {
            yield return index * index;
        }
    }

    public static object Anonymous(string name) => new { Name = name };

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Clamp(int value)
    {
#if EDIT
        if (value == 77)
        {
            return Environment.TickCount;
        }
#endif
        if (value < 0)
        {
            throw new ArgumentException("negative");
        }
        return value > 100 ? Environment.ProcessorCount : Environment.CurrentManagedThreadId;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Guarded(int index)
    {
        Span<int> buffer = stackalloc int[64];
        buffer.Fill(index);
        return buffer[index];
    }

    static void Nothing() { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Quiet(int value)
    {
#if SUBTLE
        Nothing();
#endif
        return value + 1;
    }

#if SUBTLE
    const double Factor = 2.75;
    const string Greeting = "<M>b__2_0";
    const int First = 2, Second = 1;

    public static int Swapped(int[] values) => values.Select(each => each + 9).Sum(each => each * 11);
#else
    const double Factor = 2.25;
    const string Greeting = "<M>b__1_0";
    const int First = 1, Second = 2;

    public static int Swapped(int[] values) => values.Select(each => each * 11).Sum(each => each + 9);
#endif

    public static double Scale(double length) => length * Factor;

    public static string Greet() => Greeting;

    public static int Choose(int choice, int value)
    {
        switch (choice)
        {
            case 0: case First + 4: return value * 3;
            case 1: case Second + 4: return value - 40;
            case 2: return value ^ 19;
            case 3: return value << 4;
            case 4: return ~value;
            default: return 0;
        }
    }

    public static int Catches(string text)
    {
        try
        {
            return int.Parse(text);
        }
#if SUBTLE
        catch (OverflowException)
#else
        catch (FormatException)
#endif
        {
            return -1;
        }
    }

    public static void Main() => GC.KeepAlive(Clamp(Quiet(Guarded(3))));
}
