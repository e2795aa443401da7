// Without ReadyToRun code, this makes the JIT compile well over a thousand of the framework's methods.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.Json;
using System.Text.RegularExpressions;

var orders = Source.Numbers().Select(number => new Order(number, $"item {number % 7}", number * 1.5m)).ToList();
string json = JsonSerializer.Serialize(orders);
var totals = JsonSerializer.Deserialize<List<Order>>(json).GroupBy(order => order.Name).OrderBy(group => group.Key)
    .ToDictionary(group => group.Key, group => group.Sum(order => order.Price));
Console.WriteLine($"{totals.Count} {new Regex(@"item (\d+)", RegexOptions.Compiled).Matches(json).Count}");
Console.WriteLine(new List<DayOfWeek> { DayOfWeek.Monday }.Count);

static class Source
{
    public static IEnumerable<int> Numbers()
    {
        for (int number = 1; number <= 40; number++)
            yield return number;
    }
}

record Order(int Number, string Name, decimal Price);
