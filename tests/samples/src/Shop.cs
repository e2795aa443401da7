// The program half of the samples that compile two assemblies together.

using System;
using System.Collections.Generic;
using Stock;

namespace Shop;

public struct Coin
{
    public long Value;
}

public static class Till
{
    public static string Label(int amount) => Prices.Currency(amount);

    public static Coin Exchange(Shelf<Coin> shelf, Coin coin) => shelf.Swap(coin);

    public static int Count(List<Coin> coins) => coins.Count + Prices.Digit(coins.Count);

    public static void Main() => Console.WriteLine(Label(Prices.Step(1)) + Exchange(new(), default).Value);
}
