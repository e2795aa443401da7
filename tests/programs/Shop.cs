// Fields, elements, calls and checks for a listing to name.

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Shop;

public struct Item
{
    public string Label;
    public int Weight;
    public short Shelf;
}

public class Ware
{
    public long Price;
}

public class Book : Ware
{
    public long Pages;
}

public class Lamp : Ware
{
    public long Watts;
}

public class Shelf<T>(IEqualityComparer<T> comparer)
{
    public bool Matches(T first, T second) => !comparer.Equals(first, second);
}

public class Catalog(Item[] stock, Action<int> listener)
{
    static int total;
    readonly Item[] items = stock;
    readonly Action<int> changed = listener;

    public string Name { get; private set; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Weigh(int index) => items[index].Weight;

    public void Rename(string name) => Name = name;

    public static char First(string text) => text[0];

    public int Notify(int count)
    {
        changed(count);
        return count;
    }

    public static int Count() => ++total;

    public static long Either(Book book, Lamp lamp, bool isBook) => (isBook ? (Ware)book : lamp).Price;

    public static object Costly(int[] numbers, int index, ICollection<object> seen)
    {
        seen.Add(numbers[index]);
        return new Lamp();
    }

#if RUN
    static int Main() => new Catalog(new Item[2], null).Weigh(1);
#endif

#if CHECKED
    public static int Head(int[] numbers) => numbers[0];
#else
    public static int Head(int[] numbers) => numbers.Length > 0 ? numbers[0] : 0;
#endif
}
