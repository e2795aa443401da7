// A class for each reason that `methods --missing` gives, named for it. Of Compiled, only the state machine is
// missing.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Threading.Tasks;

[assembly: System.Reflection.AssemblyMetadata("IsTrimmable", "True")]

namespace System.Runtime
{
    public class BypassReadyToRunAttribute : Attribute { }
}

public static class AggressiveOptimization
{
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public static int Hot(int value) => value * 3;
}

public static class Bypassed
{
    [System.Runtime.BypassReadyToRun]
    public static int Marked(int value) => value * 5;
}

public static class AlwaysThrows
{
    public static void Fail(string why) => throw new InvalidOperationException(why + "!");

    public static T FailGeneric<T>() => throw new NotSupportedException();
}

static class InlinedOrUnused
{
    public static int Inlined(int value) => value + 11;

    public static int Unused(int value) => value + 13;
}

public static class OpenGeneric
{
    public static T Same<T>(T value) where T : struct => value;

    public class Box<T> where T : struct
    {
        public static T Empty() => default;
    }
}

public static class VectorT
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Passed(Vector<int> lanes) => lanes[0];

    public static int Used(int[] values) => Passed(new Vector<int>(values));
}

public static class HardwareIntrinsics
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Passed(Vector128<int> lanes) => lanes[0];

    public static int Used(int value) => Passed(Vector128.Create(value));

    public static int Inlines(int value) => Used(value) + 1;
}

public static class UnstableLayout
{
    public struct Holder
    {
        public Int128 Value;
    }

    public static long Passed(Int128 value) => 1;

    public static long Held(Holder holder) => 2;

    public static string Used(long value) => ((Int128)value * value).ToString();
}

public static class Pinvoke
{
    [DllImport("libc")]
    public static extern int puts(string text);

    [DllImport("libc", SetLastError = true)]
    public static extern int close(int descriptor);

    public static unsafe int Pointer(delegate* unmanaged<string, int> target) => target("text");
}

public static class UnsafeAccessor
{
    [System.Runtime.CompilerServices.UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_major")]
    public static extern ref int Major(Version version);
}

public static class Varargs
{
    public static int Count(__arglist) => new ArgIterator(__arglist).GetRemainingCount();
}

public static class TailCall
{
    // C# cannot write the prefix, so the test puts it in place of the addition.
    public static int Explicit(int value) => Compiled.Many(value, 2, 3, 4, 5, 6, 7, value + 0x7a11ca11);
}

public static class StaticVirtual
{
    public static T Add<T>(T left, T right) where T : IAdditionOperators<T, T, T> => left + right;
}

public static class Boxing
{
    public static int Hash(KeyValuePair<int, string> pair) => pair.GetHashCode();

    public static bool Unbox(object boxed) => ((ushort?)boxed).HasValue;
}

public static class RuntimeHelper
{
    [MethodImpl(MethodImplOptions.Synchronized)]
    public static void Locked() => Console.WriteLine();

    public static int Typed(TypedReference reference) => __refvalue(reference, int);

    public static class Initialized
    {
        static Initialized() => Console.WriteLine();

        public static T Shared<T>(T value) => value;
    }
}

public static class MissingReference
{
    public static object Make() => new System.Text.RegularExpressions.Regex("a");
}

public abstract class Compiled
{
    public delegate void Handler();

    public abstract void Abstract();

    public static T Shared<T>(T value) => value;

    public static T Instantiated<T>(T value) where T : struct => value;

    public struct Own { }

    public static Func<Own, Own> Instantiates() => Instantiated;

    public static int Checked(int value) => value < 0 ? throw new ArgumentException() : value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Many(int a, int b, int c, int d, int e, int f, int g, int h) => a + h;

    [DllImport("libc")]
    public static extern int getpid();

    public static int Inlines(int value) => InlinedOrUnused.Inlined(value) + Private(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Private(int value) => value * 17;

    public static async Task<int> Waits(int[] values)
    {
        await Task.Yield();
        return VectorT.Passed(new Vector<int>(values));
    }
}
