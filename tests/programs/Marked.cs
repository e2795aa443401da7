// For the tests of pages. Each constant is in one statement only, so its IL and its native code are easy to tell.
using System.Runtime.CompilerServices;

public static class Marked
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Scale(int value) => value * 12345;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Scale(long value) => (int)value + 7;

    public static int Steps(int count)
    {
        int total = Scale(count + 1111);
        for (int step = 0; step < count; step++)
        {
            total += Scale((long)(step ^ 2222));
        }
        return Scale(total | 3333) + 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string RenamedByTheTestToMarkupOfTheSameLength__()
    {
        System.Console.WriteLine("<!--<script>"); // </script><script>window.ran = 1</script>
        return "</script><img src=x onerror='window.ran = 1'>&amp; é \u202e";
    }

    public static int CallsMarkup() => RenamedByTheTestToMarkupOfTheSameLength__().Length;
}
