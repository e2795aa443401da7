// Code that the runtime uses only on a processor with AES, or only while another assembly's struct keeps its layout.
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

#if PAIR
public struct Pair
{
#if WIDER
    public long Added;
#endif
    public int First, Second;
}
#else
static class Conditional
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Plain(int value) => value * 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Encrypts(byte value) =>
        Aes.IsSupported ? Aes.Encrypt(Vector128.Create(value), Vector128<byte>.Zero).ToScalar() : 0;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Reads(Pair[] pairs) => pairs[0].Second;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Pair[] Makes() => new Pair[1];

    static void Main() => System.Console.WriteLine(Plain(1) + Encrypts(2) + Reads(Makes()));
}
#endif
