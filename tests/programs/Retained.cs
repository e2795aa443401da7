// Each kind of use that makes the compiler include a generic instance. WITHOUT_NAME takes that one out.
using System;
using System.Runtime.CompilerServices;

namespace Retained;

public struct One { public long A; }
public struct Two { public long A, B; }
public struct Three { public long A, B, C; }
public struct Pair<A, B> { public A First; public B Second; }

public static class Work
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Sum<T>(T[] items, long seed)
    {
        for (int index = 0; index < items.Length; index++)
            seed = seed * 31 + items.Length / (index + 1) + (items[index] = items[^(index + 1)]).GetType().Name.Length;
        return seed;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Spread<T>() =>
        Sum(new Pair<T, One>[1], 1) + Sum(new Pair<T, Two>[2], 2) + Sum(new Pair<T, Three>[3], 3) + Sum(new T[4], 4);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Wide<T>() =>
        Spread<Pair<One, T>>() + Spread<Pair<Two, T>>() + Spread<Pair<Three, T>>() + Spread<Pair<T, T>>();

    public static long Twice(long value) => 2 * value;
}

public interface IVisitor { long Visit<T>(); }

public sealed class Visitor<U> : IVisitor
{
    public long Visit<T>() => Work.Wide<Pair<Pair<T, U>, byte>>();
}

public sealed class Holder<T>
{
    public long NeverCalled() => Work.Wide<Pair<T, char>>();
}

public class Base<T>
{
    public virtual long Inherited() => Work.Wide<Pair<T, bool>>();
}

public sealed class Heir<T> : Base<Pair<T, T>>;

public static class Api
{
#if !WITHOUT_Seed
    public static long Seed() =>
        Work.Wide<One>() + Work.Wide<Two>() + Work.Wide<Three>() + Work.Wide<int>() + Work.Wide<long>()
        + Work.Wide<short>() + Work.Wide<float>() + Work.Wide<double>() + Work.Wide<uint>() + Work.Wide<ulong>()
        + Work.Wide<ushort>() + Work.Wide<byte>() + Work.Wide<sbyte>() + Work.Wide<char>() + Work.Wide<bool>();
#endif

    public static long Shares() => Work.Twice(Work.Wide<One>() + Work.Wide<Two>());

#if !WITHOUT_Visits
    public static long Visits(IVisitor visitor) => visitor.Visit<One>() + visitor.Visit<Two>() + visitor.Visit<Three>();
#endif

#if !WITHOUT_Visitors
    public static object[] Visitors() => [new Visitor<int>(), new Visitor<long>(), new Visitor<short>()];
#endif

    public static long VisitsToo(IVisitor visitor) => visitor.Visit<One>();

    public static object Holds() => new Holder<Two>();

    public static object Inherits() => new Heir<One>();

    public static long CallsInherited(Base<Pair<One, One>> instance) => instance.Inherited();

    public static Func<long> Delegates() => Work.Spread<nint>;
}
