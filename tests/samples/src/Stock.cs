// The library half of the samples that compile two assemblies together.

using System;
using System.Runtime.CompilerServices;

namespace Stock;

public static class Prices
{
    private static readonly int[] Steps = { 1, 2, 5, 10, 20, 50, 100, 200 };

    private static ReadOnlySpan<byte> Digits => new byte[] { 3, 1, 4, 1, 5, 9, 2, 6 };

    public static int Step(int index) => Steps[index];

    public static byte Digit(int index) => Digits[index];

    public static string Currency(int amount) => amount > 1 ? "crowns" : Singular();

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static string Singular() => "crown";
}

public class Shelf<T>
{
    private T _item;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public T Swap(T item)
    {
        (_item, item) = (item, _item);
        return item;
    }
}
