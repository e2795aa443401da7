// Compiled with runtime-async on. Main awaits each kind of method that returns a task, here and in the framework.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

public class Awaits
{
    [MethodImpl(NoInlining)]
    public static async Task<int> Suspends(int value)
    {
        await Task.Delay(1);
        return value + 1;
    }

    [MethodImpl(NoInlining)]
    public static Task<int> Forwards(int value) => Suspends(value * 3);

    [MethodImpl(NoInlining)]
    public static ValueTask<int> Finished(int value) => new(value * 5);

    [MethodImpl(NoInlining)]
    public static Task NeverAwaited() => Task.CompletedTask;

    [MethodImpl(NoInlining)]
    public virtual Task Overridable() => Task.CompletedTask;

    [MethodImpl(NoInlining)]
    public static Task<T> Generic<T>(T value) => Task.FromResult(value);

    [MethodImpl(NoInlining | AggressiveOptimization)]
    public static async Task Hot() => await Task.Yield();

    [MethodImpl(NoInlining)]
    public static Task[] NoTask() => [];

    static async Task Main()
    {
        await new Awaits().Overridable();
        await Hot();
        await Generic("text");
        Console.WriteLine(await Suspends(1) + await Forwards(2) + await Finished(3));
    }
}
