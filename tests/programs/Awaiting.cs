// Compiled with runtime async, each of these methods has two variants, of which one is a thunk to the other.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

public static class Awaiting
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<int> Pause(int count)
    {
        await Task.Delay(1);
        return count * 4321;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async ValueTask<T> Echo<T>(T value)
    {
        await Task.Yield();
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Task<int> Ready(int count) => Task.FromResult(count + 8765);

    static async Task<int> Twice(int count) => count * 2;

    static async Task<int> All() => await Pause(1) + await Echo(2) + await Ready(3) + await Twice(Environment.TickCount & 0);

    static void Main() => Console.WriteLine(All().Result + Pause(2).Result);
}
