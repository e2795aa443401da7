// Constant arrays, whose addresses the code takes. One starts as the other does.
using System;

public static class Tables
{
    static ReadOnlySpan<int> Primes => [2, 3, 5, 7, 11, 13, 17, 19, 23];

    static ReadOnlySpan<int> SmallPrimes => [2, 3, 5, 7, 11];

    public static int Prime(int index) => Primes[index];

    public static int SmallPrime(int index) => SmallPrimes[index];
}
