// Ordinary code, for which the compiler picks new instructions when it may.
using System;
using System.Numerics;

public static class Plain
{
    public static int Truncate(double value, int offset) => (int)value + offset;

    public static int CountBits(uint value) => BitOperations.PopCount(value);

    // Windows has a callee save vector registers, and here they lie far enough up for a scaled displacement.
    public static double KeepMany(double a, double b, double c, double d, Wide wide)
    {
        double e = a * b, f = b * c, g = c * d, h = d * a, i = a / b, j = c / d;
        Console.WriteLine(wide);
        return a + b + c + d + e + f + g + h + i + j;
    }

    public record struct Wide(decimal A, decimal B, decimal C, decimal D, decimal E, decimal F, decimal G, double Last);
}
