// What the tests of `jit` run. The first argument chooses how it ends.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Store;

public sealed class Shelf
{
    private readonly int[] _slots = { 2, 7, 1, 8, 2, 8, 1, 8 };
    public int Filled = 8;
    public int Reserved = 1;
    public object Label = "label";

    public int Count => Filled - Reserved;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int[] ToArray()
    {
        int[] copy = new int[Count];
        CopyTo(copy);
        return copy;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void CopyTo(int[] target)
    {
        Move(target, 0, Count);
        Sign(target);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private void Sign(int[] target)
    {
        target[0] = Scramble(target[0]);
        Program.Keep(Label);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private int Scramble(int value)
    {
        Reserved ^= value & 0x200;
        return value * 29 + 3;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private void Move(int[] target, int start, int count)
    {
        for (int index = 0; index < count; index++)
            target[start + index] = _slots[index];
    }
}

public static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Keep(object kept) => GC.KeepAlive(kept);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Longest<T>(List<T[]> rows)
    {
        int longest = 0;
        for (int index = 0; index < rows.Count; index++)
            longest = Math.Max(longest, rows[index].Length);
        return longest;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Guarded(Shelf shelf, int index)
    {
        try { return shelf.ToArray()[index]; }
        catch (IndexOutOfRangeException error) { Keep(error); return -1; }
        catch (Exception) when (index > 100) { return -2; }
        finally { Keep(shelf); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Price(int kind, double weight)
    {
        switch (kind)
        {
            case 0: return weight * 2.5;
            case 1: return weight + 1;
            case 2: return -weight;
            case 3: return weight * weight;
            case 4: return weight / 3;
            default: return 0;
        }
    }

    public static int Main(string[] args)
    {
        string ending = args.Length > 0 ? args[0] : "";
        var shelf = new Shelf();
        var rows = new List<int[]> { shelf.ToArray() };
        double sum = 0;
        for (int round = ending == "loop" ? 100_000 : 1; round > 0; round--)
            sum += Guarded(shelf, 1) + Longest(rows) + Price(round % 5, 2);
        Console.WriteLine(sum);
        if (ending == "echo")
            Console.Error.WriteLine(Console.ReadLine());
        if (ending == "serve")
            System.Threading.Thread.Sleep(-1);
        if (ending == "crash")
        {
            Console.ReadLine();
            Environment.FailFast("as asked");
        }
        return ending == "echo" ? 7 : 0;
    }
}
