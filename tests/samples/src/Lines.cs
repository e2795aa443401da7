// One method for each thing that a PDB can say. The tests find them by name.

using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Lines;

public static class Text
{
    public static int Scopes(string[] words)
    {
        int größe = 0;
        foreach (string word in words)
        {
            string trimmed = word.Trim(); // Größe 😀
            größe += trimmed.Length + trimmed.IndexOf('x');
        }
        {
            string last = words[^1].ToUpper();
            Console.WriteLine(last);
            return größe + last.Length;
        }
    }

    public static void Elsewhere(string text)
    {
        Console.WriteLine(text);
#line 2 "Page one.tmpl"
        Console.Write(text.Trim());
#line 20000
        Console.Write(text.TrimEnd());
#line hidden
        Console.Write(text.Length);
#line default
        Console.WriteLine(
            text.ToLower(),
            text.ToUpper());
    }

    public static List<TItem> Generic<TItem>(TItem item, Dictionary<string, TItem> known)
    {
        var items = new List<TItem>(Array.Empty<TItem>()) { item };
        known["one\n"] = item;
        return items;
    }

    public static unsafe double Operands(delegate*<int, long, float> function) =>
        function(-100, 1L << 40) * 0.1f + 2.5 + typeof(int[]).Name.Length;

    public static async Task<int> Wait(Task<int> first) => await first + 1;

    public static async Task<int> Wait(Task<string> first) => (await first).Length;

    public static IEnumerable<int> Count(int limit)
    {
        for (int index = 0; index < limit; index++)
        {
            yield return index;
        }
    }
}
