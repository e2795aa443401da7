// Compiled several ways for the tests of `diff` as a gate. NEW makes changes that instructions alone do not show.
// PART is a library that the rest refers to.

#if PART
public struct Reading
{
    public string First;
#if NEW
    public string Second;
#else
    public long Second;
#endif
}
#else
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using static System.Runtime.CompilerServices.MethodImplOptions;

[assembly: DisableRuntimeMarshalling]

public sealed class Cat { }

public sealed class Dog { }

public static class Buffers
{
    public static readonly Vector128<long> Both = Vector128.Create(Marshal.AllocHGlobal(8), (long)Marshal.AllocHGlobal(8));
}

public static class Gated
{
    const string Fifty = "01234567890123456789012345678901234567890123456789";
    const string Long = Fifty + Fifty + Fifty + Fifty + Fifty + Fifty + Fifty + Fifty + Fifty + Fifty;
    const string Longer = Long + Long + Long + Long + Long + Long + Long + Long + Long;

#if NEW
    const string Function = "getgid", Library = "libm", Ending = "b";
    const int Step = 4;
    const MethodImplOptions Hint = NoInlining | AggressiveOptimization;

    // It moves every token and generated name after it.
    public static Func<int> Inserted() => [MethodImpl(AggressiveOptimization)] () => throw new FormatException("new");

    [MethodImpl(NoInlining)]
    static bool IsPet(object animal) => animal is Dog;
#else
    const string Function = "getuid", Library = "libc", Ending = "a";
    const int Step = 3;
    const MethodImplOptions Hint = NoInlining;

    [MethodImpl(NoInlining)]
    static bool IsPet(object animal) => animal is Cat;
#endif

    [DllImport("libc", EntryPoint = Function)]
    public static extern int OtherFunction();

    [DllImport(Library)]
    public static extern int OtherLibrary();

    [DllImport("libc", EntryPoint = Function, SetLastError = true)]
    public static extern int NeverCompiled();

    public static string LongText() => Longer + Ending;

    [MethodImpl(AggressiveOptimization)]
    public static string LongTextInIl() => Longer + Ending;

    [MethodImpl(AggressiveOptimization)]
    public static int EditedIl(int count)
    {
        int total = 0;
        for (int index = 0; index < count; index += Step)
        {
            total += index;
        }
        return total;
    }

    [MethodImpl(AggressiveOptimization)]
    public static Func<int> SameIl(string text)
    {
        try
        {
            switch (int.Parse(text))
            {
                case 0: return () => text.Length;
                case 1: return "one".GetHashCode;
                case 2: return () => 2;
                default: return null;
            }
        }
        catch (FormatException) when (text != "quiet")
        {
            return null;
        }
    }

    [MethodImpl(Hint)]
    public static int Demoted(int value) => value * value + value / 7 + value % 11 + Environment.TickCount / 13;

    [MethodImpl(Hint)]
    public static T Pick<T>(T[] values) => values[1];

    public static int Picks() => Pick(new int[2]) + Pick(new string[2]).Length;

    public static string First(Reading reading) => reading.First;

    [MethodImpl(NoInlining)]
    static Vector128<long> Addresses() => Buffers.Both;

    [MethodImpl(NoInlining)]
    static int Leaf(int value) => value + 1;

    [MethodImpl(NoInlining)]
    static int Caller(int value) => Leaf(value) * 2;

    public static void Main()
    {
        RuntimeHelpers.RunClassConstructor(typeof(Buffers).TypeHandle);
        IsPet(Addresses());
        Caller(1);
    }
}
#endif
