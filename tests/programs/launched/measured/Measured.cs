using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromTypes([typeof(Sums)]).Run(args);

public class Sums
{
    int seed = 3;

    [Benchmark]
    public int First() => seed * 5;

    [Benchmark]
    public int Second() => seed * 9 + 1;
}
