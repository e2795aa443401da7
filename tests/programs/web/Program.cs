// A web service on the loopback interface, with its own clients. It prints its address, and then answers each line of
// its input with one line:
//
//   warm N   sends N requests, and then waits until the JIT has nothing left to do
//   load     starts sending requests without end
//   rest     stops that, and waits for the JIT
//   count    tells how many requests were answered
//   hang     leaves two requests deadlocked
//   crash    ends the process from within a request
//
// It ends with its input.
using System.Runtime;
using Shop;

var builder = WebApplication.CreateBuilder(["--hostBuilder:reloadConfigOnChange=false"]);
builder.Logging.ClearProviders();
var app = builder.Build();
var catalog = new Catalog();
app.MapGet("/items/{id:int}", (int id) => catalog.Find(id));
app.MapGet("/search", (string text) => catalog.Search(text));
app.MapPost("/orders", async (Order order) => await catalog.PriceAsync(order));
app.MapGet("/lock/{first:bool}", (bool first) => Faults.Deadlock(first));
app.MapGet("/crash", () => Faults.Crash(catalog));
app.Urls.Add("http://127.0.0.1:0");
await app.StartAsync();
Console.WriteLine(app.Urls.Single());

var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new(app.Urls.Single()) };
long answered = 0, wanted = 0;
Task load = Task.CompletedTask;
while (Console.ReadLine()?.Split(' ') is [var command, .. var rest])
{
    switch (command)
    {
        case "warm":
            await Send(answered + long.Parse(rest[0]));
            await Settle();
            break;
        case "load":
            load = Send(long.MaxValue);
            break;
        case "rest":
            Volatile.Write(ref wanted, 0);
            await load;
            await Settle();
            break;
        case "hang":
            _ = client.GetAsync("/lock/true");
            _ = client.GetAsync("/lock/false");
            Faults.BothHoldOne.Wait();
            await Settle();
            break;
        case "crash":
            await client.GetAsync("/crash");
            break;
    }
    Console.WriteLine(Volatile.Read(ref answered));
}

Task Send(long total)
{
    wanted = total;
    return Task.WhenAll(Enumerable.Range(0, 4).Select(_ => Task.Run(async () =>
    {
        for (long next; (next = Volatile.Read(ref answered)) < Volatile.Read(ref wanted);)
        {
            using var response = await ((next % 3) switch
            {
                0 => client.GetAsync($"/items/{next % 200}"),
                1 => client.GetAsync($"/search?text=item{next % 20}"),
                _ => client.PostAsJsonAsync("/orders", new Order([1, (int)(next % 200), 7], "SAVE-10")),
            });
            response.EnsureSuccessStatusCode();
            Interlocked.Increment(ref answered);
        }
    })));
}

static async Task Settle()
{
    for (long before = -1; before != JitInfo.GetCompiledMethodCount();)
    {
        before = JitInfo.GetCompiledMethodCount();
        await Task.Delay(400);
    }
}
