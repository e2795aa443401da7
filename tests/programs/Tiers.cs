// Goes through each of the JIT's tiers under a debugger. It calls Hot until the first file that it is given exists.
// If there is a second, it starts once that exists.
using System;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

static class Tiers
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Hot(int round) => round % 3 == 0 ? round / 2 : round + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Looping(int count)
    {
        long sum = 0;
        for (int step = 0; step < count; step++)
            sum += step;
        Keep(sum); // line: looped
        return sum + count;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static long Outer(long seed)
    {
        long doubled = Keep(seed * 2);
        Middle(doubled); // line: outer
        return doubled + seed;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Middle(long value)
    {
        Keep(value);
        Deepest(value); // line: middle
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Deepest(long value)
    {
        Keep(value + 1); // line: deepest
        Keep(value + 2);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Keep(long value) => value;

    static void Main(string[] arguments)
    {
        Console.WriteLine("ready");
        while (arguments.Length > 1 && !File.Exists(arguments[1]))
            Thread.Sleep(20);
        Outer(21);
        Looping(1_000_000);
        int round = 0;
        for (; round < 20_000 && !File.Exists(arguments[0]); round++)
        {
            Hot(round);
            Thread.Sleep(5);
        }
        var names = Environment.GetEnvironmentVariables().Keys.Cast<string>().Where(name => name.StartsWith("DOTNET_"));
        Console.WriteLine($"calls: {round}; settings: {string.Join(' ', names.Order(StringComparer.Ordinal))}");
    }
}
