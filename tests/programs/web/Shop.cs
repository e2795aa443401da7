using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Shop;

public record Item(int Id, string Name, decimal Price, string[] Tags);

public record Order(int[] Items, string Coupon);

public interface IWeight
{
    double Of(double value);
}

public sealed class Linear : IWeight
{
    public double Of(double value) => 1.5 * value + 2;
}

public sealed class Catalog
{
    static readonly Regex Coupon = new(@"^SAVE-(\d+)$", RegexOptions.Compiled);
    static int searches;

    readonly IWeight weight = new Linear();
    readonly Dictionary<int, Item> items =
        Enumerable.Range(0, 200).ToDictionary(id => id, id => new Item(id, $"item{id}", id + 0.99m, ["new", "sale"]));

    public Item Find(int id) => items.TryGetValue(id, out var item) ? item : throw new ArgumentException("no such item");

    public List<Item> Search(string text)
    {
        searches++;
        return [.. items.Values.Where(item => item.Name.StartsWith(text, StringComparison.Ordinal)).OrderBy(Score)];
    }

    public double Score(Item item)
    {
        double total = 0;
        foreach (char letter in item.Name)
            total += weight.Of(letter);
        return total;
    }

    public async Task<decimal> PriceAsync(Order order)
    {
        await Task.Yield();
        decimal total = order.Items.Sum(id => Find(id).Price);
        var match = Coupon.Match(order.Coupon);
        return match.Success ? total * (100 - int.Parse(match.Groups[1].ValueSpan)) / 100 : total;
    }
}

public static class Faults
{
    public static readonly CountdownEvent BothHoldOne = new(2);
    static readonly object Left = new(), Right = new();

    public static void Deadlock(bool first)
    {
        lock (first ? Left : Right)
        {
            BothHoldOne.Signal();
            BothHoldOne.Wait();
            lock (first ? Right : Left) { }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Crash(Catalog catalog) => Environment.FailFast(catalog.Find(1).Name);
}
