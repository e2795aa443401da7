// Two inlinees that do the same work, three times as much in one as in the other. The argument is how many seconds
// of processor time to take.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Split;

static class Program
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Heavy(ulong state, int rounds)
    {
        for (int round = 0; round < 3 * rounds; round++)
            state = (state ^ (state >> 29)) * 0x2545F491;
        return state;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Light(ulong state, int rounds)
    {
        for (int round = 0; round < rounds; round++)
            state = (state ^ (state >> 29)) * 0x2545F491;
        return state;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static ulong Both(ulong state, int rounds)
    {
        state = Heavy(state, rounds);
        state = Light(state, rounds);
        return state;
    }

    static void Main(string[] arguments)
    {
        var wanted = TimeSpan.FromSeconds(double.Parse(arguments[0]));
        ulong state = 1;
        Console.WriteLine("ready");
        while (Process.GetCurrentProcess().TotalProcessorTime < wanted)
        {
            for (int call = 0; call < 1000; call++)
                state = Both(state, 10_007);
        }
        Console.WriteLine(state == 0 ? "stuck" : "done");
    }
}
