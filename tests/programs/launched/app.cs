// Calls one method until the JIT has finished with it. With `once` or `serve` it calls it once, and fails or waits.
#:property PublishAot=false
using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;

long total = K.Score(1);
if (args is [])
{
    for (long compiled = -1; compiled != JitInfo.GetCompiledMethodCount();)
    {
        compiled = JitInfo.GetCompiledMethodCount();
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 700; Thread.Sleep(1))
            total += K.Score(2);
    }
}
Console.WriteLine("scored");
if (args is ["serve"])
    Thread.Sleep(Timeout.Infinite);
return args is [] ? 0 : 5;

static class K
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Score(int points) => points * 31 + 7;
}
