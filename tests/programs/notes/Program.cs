// A web service with two libraries. It starts, answers one request of each kind from a client of its own, and ends.
using System.Text.RegularExpressions;
using Markdig;
using Newtonsoft.Json;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.Services.AddSingleton<Shelf>();
var app = builder.Build();
app.MapPost("/notes", (Note note, Shelf shelf) => shelf.Add(note));
app.MapGet("/notes/{id:int}", (int id, Shelf shelf) => Results.Text(shelf.Render(id), "text/html"));
app.MapGet("/tags", (Shelf shelf) => JsonConvert.SerializeObject(shelf.CountTags()));
app.Urls.Add("http://127.0.0.1:0");
await app.StartAsync();

using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new(app.Urls.Single()) };
using var added = await client.PostAsJsonAsync("/notes", new Note("# Plans\n\n*Buy* tea #home #shop", DateTime.UnixEpoch));
Console.WriteLine(await client.GetStringAsync("/notes/" + await added.Content.ReadAsStringAsync()));
Console.WriteLine(await client.GetStringAsync("/tags"));
await app.StopAsync();

public record Note(string Text, DateTime Written);

public record struct TagCount(string Tag, int Count);

public sealed class Shelf
{
    static readonly Regex Tag = new(@"#(\w+)", RegexOptions.Compiled);
    static readonly MarkdownPipeline Pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();

    readonly Dictionary<int, Note> notes = [];

    public int Add(Note note)
    {
        notes[notes.Count + 1] = note;
        return notes.Count;
    }

    public string Render(int id) => Markdown.ToHtml(notes[id].Text, Pipeline);

    public List<TagCount> CountTags() =>
    [
        .. notes.Values.SelectMany(note => Tag.Matches(note.Text)).CountBy(match => match.Groups[1].Value)
            .Select(each => new TagCount(each.Key, each.Value)).OrderBy(each => each.Count)
    ];
}
