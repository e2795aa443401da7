// Workloads whose profiles are known beforehand. The first argument picks one, and the second is for how many seconds
// of processor time it runs. What the runtime itself measured is printed at the end.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Profiled;

static class Program
{
    const MethodImplOptions Alone = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    static long sink;

    static double Used => Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds;

    [MethodImpl(Alone)]
    static long Leaf(long state) => state * state + 1;

    [MethodImpl(Alone)]
    static long Frameless(long state) => Leaf(state) + 1;

    // Nearly all of it is prolog and epilog.
    [MethodImpl(Alone)]
    static long Framed(long a, long b, long c) => Frameless(a) + Frameless(b) + Frameless(c) + a + b + c;

    [MethodImpl(Alone)]
    static void Calls()
    {
        Span<long> secret = stackalloc long[8];
        secret.Fill(long.Parse(Environment.GetEnvironmentVariable("SECRET") ?? "0"));
        for (int round = 0; round < 2_000_000; round++)
            sink += Framed(round, sink, secret[round & 7]);
    }

    [MethodImpl(Alone)]
    static long Recurse(int depth)
    {
        Span<long> room = stackalloc long[32];
        if (depth == 0)
            Calls();
        return depth == 0 ? 0 : Recurse(depth - 1) + room[depth & 31];
    }

    sealed class Node
    {
        public Node Next;
    }

    static Node[] lists = new Node[2000];

    static void Allocate()
    {
        for (int round = 0; round < 1_000_000; round++)
            lists[round % lists.Length] = new Node { Next = round % 997 == 0 ? null : lists[round % lists.Length] };
    }

    static void EmitLoop(ILGenerator il, int rounds)
    {
        var (count, top) = (il.DeclareLocal(typeof(int)), il.DefineLabel());
        il.MarkLabel(top);
        il.Emit(OpCodes.Ldloc, count);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Stloc, count);
        il.Emit(OpCodes.Ldc_I4, rounds);
        il.Emit(OpCodes.Blt, top);
        il.Emit(OpCodes.Ret);
    }

    static Action Dynamic(string name, int rounds)
    {
        var method = new DynamicMethod(name, null, null);
        EmitLoop(method.GetILGenerator(), rounds);
        return method.CreateDelegate<Action>();
    }

    static Action Collectible(string name, int rounds)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new(name), AssemblyBuilderAccess.RunAndCollect);
        var type = assembly.DefineDynamicModule(name).DefineType("Made");
        EmitLoop(type.DefineMethod(name, MethodAttributes.Public | MethodAttributes.Static).GetILGenerator(), rounds);
        return type.CreateType().GetMethod(name).CreateDelegate<Action>();
    }

    [MethodImpl(Alone)]
    static void RunEven(Func<string, int, Action> make, int number) => make($"Even{number}", 400_000_000)();

    [MethodImpl(Alone)]
    static void RunOdd(Func<string, int, Action> make, int number) => make($"Odd{number}", 400_000_000)();

    // It keeps the heap of dynamic methods alive, so that their addresses are used again.
    static Action lasting;

    static void Unload(Func<string, int, Action> make, int number)
    {
        (lasting ??= make("Lasting", 1))();
        if (number % 2 == 0)
            RunEven(make, number);
        else
            RunOdd(make, number);
        for (int round = 0; round < 4; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    static void StartThread()
    {
        var thread = new Thread(() => Thread.SpinWait(10_000)) { Name = "short" };
        thread.Start();
        thread.Join();
    }

    static int Main(string[] arguments)
    {
        Action<int> work = arguments[0] switch
        {
            "calls" => _ => Calls(),
            "deep" => _ => Recurse(80),
            "deeper" => _ => Recurse(400),
            "gc" => _ => Allocate(),
            "jit" => number => Enumerable.Range(0, 100).ToList().ForEach(_ => Dynamic("Short", 1)()),
            "dynamic" => number => Unload(Dynamic, number),
            "collectible" => number => Unload(Collectible, number),
            "threads" => _ => Enumerable.Range(0, 50).ToList().ForEach(_ => StartThread()),
            _ => number => Array.Sort(Enumerable.Range(number, 50_000).Select(each => $"{each * 7919:x}").ToArray(),
                                      StringComparer.Ordinal),
        };
        Console.WriteLine("ready");
        for (int number = 0; Used < double.Parse(arguments[1]); number++)
            work(number);
        Console.WriteLine($"{Used} {GC.GetTotalPauseDuration().TotalSeconds} {JitInfo.GetCompilationTime().TotalSeconds}");
        return 7;
    }
}
