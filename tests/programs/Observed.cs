// Says what it sees of its surroundings, which must be the same under `jit` as without it.
using System;
using System.Collections;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public static class Observed
{
    [DllImport("libc")]
    static extern void _exit(int status);

    static void PrintVariables()
    {
        var variables = Environment.GetEnvironmentVariables().Cast<DictionaryEntry>();
        foreach (string line in variables.Select(each => $"{each.Key}={each.Value}").Order(StringComparer.Ordinal))
        {
            Console.WriteLine(line);
        }
    }

    static void CountSignals(PosixSignal signal)
    {
        int count = 0;
        using var handler = PosixSignalRegistration.Create(signal, context =>
        {
            context.Cancel = true;
            Console.WriteLine($"signal {Interlocked.Increment(ref count)}");
        });
        Console.WriteLine("ready");
        Console.In.ReadLine();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Churn(long rounds)
    {
        long state = 1;
        for (long round = 0; round < rounds; round++)
        {
            state = state * 31 + round;
        }
        return state;
    }

    static void Main(string[] arguments)
    {
        switch (arguments[0])
        {
            case "parent":
                PrintVariables();
                Process.Start(Environment.ProcessPath, [typeof(Observed).Assembly.Location, "variables"]).WaitForExit();
                break;
            case "variables":
                PrintVariables();
                break;
            case "signals":
                CountSignals(Enum.Parse<PosixSignal>(arguments[1]));
                break;
            case "wait":
                Console.WriteLine("ready");
                Console.In.ReadLine();
                Console.WriteLine(Churn(3));
                break;
            case "vanish":
                Thread.Sleep(500);
                _exit(0);
                break;
            case "churn":
                Console.WriteLine("ready");
                while (true)
                {
                    Churn(1_000_000);
                }
        }
    }
}
