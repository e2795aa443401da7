// With ABSENT, an assembly that crossgen2 is not given. Without, a type for each way to depend on it unseen.
#if ABSENT
public enum Colour { Red, Green }
public class Shape { }
public interface IMark { }
#else
public class HasField
{
    public Colour Colour;
    public int Count;

    public int Next() => Count + 1;

    public static int Constant() => 7;
}

public class HasReference
{
    public Shape Shape;
    public int Count;

    public int Next() => Count + 2;
}

public class InheritsField : HasField
{
    public int Own;

    public int Sum() => Own + 3;
}

public struct Pixel
{
    public Colour Colour;
    public int Depth;
}

public class HoldsStruct
{
    public Pixel Pixel;
    public int Count;

    public int Next() => Count + 4;
}

public class HoldsInstance
{
    public (Colour, int) Pair;
    public int Count;

    public int Next() => Count + 5;
}

public static class HasStatic
{
    public static Colour Colour;
    public static int Count;

    public static int Next() => Count + 6;
}

public class Circle : Shape
{
    public static int Constant() => 8;
}

public class Disc : Circle
{
    public int Radius;

    public int Diameter() => Radius * 2;
}

public class Marked : IMark
{
    public int Count;

    public int Next() => Count + 9;

    public static int Constant() => 10;
}

public class PointsAtField
{
    public HasField Other;
    public int Count;

    public int Next() => Count + 11;
}

public static class Users
{
    public static object Make() => new HoldsStruct();

    public static object MakeMany() => new Pixel[3];

    public static bool IsDisc(object value) => value is Disc;

    public static bool IsNull(HasField value) => value == null;

    public static int Free(int value) => value + 12;
}
#endif
