// A program with a known call tree, for profilers and debuggers to look at.
// Arguments: "spin" or "mixed" and a number of rounds; or "return", "twice", "dynamic", "wait" or "crash", which call Outer.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;

static class CallTree
{
    const MethodImplOptions Precompiled = MethodImplOptions.NoInlining;
    // The compiler leaves such a method to the JIT.
    const MethodImplOptions Jitted = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    static string mode;

    static void Main(string[] args)
    {
        mode = args[0];
        int rounds = args.Length > 1 ? int.Parse(args[1]) : 0;
        long total = mode switch
        {
            "spin" => Root(rounds),
            "mixed" => Mixed(rounds),
            "twice" => Outer(20) + Outer(20),
            "dynamic" => ThroughExpression(),
            _ => Outer(20),
        };
        Console.WriteLine(total);
    }

    // The runtime keeps such a method, as ASP.NET makes for each route, in a heap of another kind.
    [MethodImpl(Precompiled)]
    static long ThroughExpression()
    {
        Expression<Func<long>> twice = () => Outer(20) + Outer(20);
        return twice.Compile()() + 1;
    }

    [MethodImpl(Precompiled)]
    static long Root(int rounds)
    {
        long total = 0;
        for (int round = 0; round < rounds; round++)
        {
            total += Left(round) + Right(round) + Bridge(round);
        }
        return total;
    }

    [MethodImpl(Precompiled)]
    static long Left(int seed) => LeftLeaf(seed) + 1;

    [MethodImpl(Precompiled)]
    static long Right(int seed)
    {
        Span<int> scratch = stackalloc int[8 + (seed & 7)];
        scratch[3] = seed;
        return Middle(scratch[3]) + scratch[2];
    }

    [MethodImpl(Precompiled)]
    static long Middle(int seed) => RightLeaf(seed) * 3;

    [MethodImpl(Jitted)]
    static long Bridge(int seed)
    {
        long total = 0;
        for (int step = 0; step < 20; step++)
        {
            total = total * 31 + (seed ^ step);
        }
        return total + FarLeaf(seed);
    }

    [MethodImpl(Precompiled)]
    static long LeftLeaf(int seed)
    {
        long total = seed;
        for (int step = 0; step < 20; step++) total = total * 33 + step;
        return total;
    }

    [MethodImpl(Precompiled)]
    static long RightLeaf(int seed)
    {
        long total = seed;
        for (int step = 0; step < 20; step++) total = total * 35 + step;
        return total;
    }

    [MethodImpl(Precompiled)]
    static long FarLeaf(int seed)
    {
        long total = seed;
        for (int step = 0; step < 20; step++) total = total * 37 + step;
        return total;
    }

    [MethodImpl(Precompiled)]
    static long Mixed(int rounds)
    {
        long total = 0;
        for (int round = 0; round < rounds; round++)
        {
            total += Round(round);
            if (round == 100)
            {
                Console.WriteLine("warm");
            }
        }
        return total;
    }

    [MethodImpl(Precompiled)]
    static long Round(int round)
    {
        var words = new List<string>();
        for (int index = 0; index < 4; index++)
        {
            words.Add($"{(round + index) * 7919 % 1000:x} {index / 3.0:F2}");
        }
        words.Sort(StringComparer.Ordinal);
        long total = new StringBuilder().AppendJoin(',', words.Where(word => word.Length > 2)).ToString().Split(' ').Length;
        try
        {
            total += round % 256 == 0 ? int.Parse(words[0]) : Right(round);
        }
        catch (FormatException)
        {
            total += Left(round);
        }
        finally
        {
            total += Version.Parse("1.2.3").Minor;
        }
        return total;
    }

    [MethodImpl(Precompiled)]
    static long Outer(int start)
    {
        int kept = Times(start, 5);
        long result = Between(start + 1); // line: outer
        return result * kept + kept + start;
    }

    // It has no frame pointer.
    [MethodImpl(Jitted)]
    static long Between(int value) => Busy(value * 2) + 1;

    // It saves the registers that hold Outer's variables, and uses them for its own.
    [MethodImpl(Jitted)]
    static long Busy(int value)
    {
        long a = Times(1, 1), b = Times(2, 2), c = Times(3, 3), d = Times(4, 4), e = Times(5, 5);
        return Inner(value) + (a ^ b) + (c ^ d) + e;
    }

    [MethodImpl(Precompiled)]
    static long Inner(int depth)
    {
        long product = Times(depth, 1000);
        Pause(); // line: pause
        Pause();
        return depth + product + product / depth;
    }

    [MethodImpl(Precompiled)]
    static int Times(int left, int right) => left * right;

    [MethodImpl(Precompiled)]
    static void Pause()
    {
        if (mode == "wait")
        {
            Console.WriteLine("waiting");
            Thread.Sleep(Timeout.Infinite);
        }
        if (mode == "crash")
        {
            Environment.FailFast("The dump is ready.");
        }
    }
}
