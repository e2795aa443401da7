using Xunit;

public class Tested
{
    static int Triple(int value) => value * 3;

    [Fact]
    public void Triples() => Assert.Equal(6, Triple(2));
}
