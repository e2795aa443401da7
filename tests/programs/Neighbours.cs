// Each line that a page of Chosen or of the constructor must not hold says "unrelated".
public class Neighbours
{
    readonly int first = 1111;
    const string Between = "unrelated, between two initialisers";
    readonly int second = 2222;
    const string Before = "unrelated, before";
    public int Chosen(int count)
    {
        int total = count * first;
        static string Local() => "unrelated, within";
        return total + second + Local().Length;
    }
    const string After = "unrelated, after";
}
