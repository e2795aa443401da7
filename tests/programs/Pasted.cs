// Every method of Pasted.Shapes prints its own stack frame, so that the runtime names each in several ways.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Pasted.Shapes
{
    public enum Hue { Red }

    public class Box<T>
    {
        public Box(T value) => Program.Trace();

        [MethodImpl(MethodImplOptions.NoInlining)]
        public U Map<U>(Func<T, U> convert, ref int count, int[,] grid, int? limit)
        {
            Program.Trace();
            return default;
        }

        public void Put(T value) => Program.Trace();

        public void Put(T[] values) => Program.Trace();

        public class Lid<V>
        {
            public void Close(Dictionary<T, V>.Enumerator rest, (int, string) pair) => Program.Trace();
        }
    }

    public unsafe class Größe : IComparable<int>
    {
        static Größe() => Program.Trace();

        public int Count
        {
            get
            {
                Program.Trace();
                return 0;
            }
        }

        public static void Ändern() => Program.Trace();

        public static void Take(int value) => Program.Trace();

        public static void Take(string text) => Program.Trace();

        public static void Take(byte* bytes, nint size) => Program.Trace();

        public static void Take(int[][,] rows, bool flag, char mark) => Program.Trace();

        public static void Take(in decimal price, out ulong total) => total = Program.Trace();

        public static void Paint(Hue hue) => Program.Trace();

        public static void Paint(double shade) => Program.Trace();

        public static implicit operator long(Größe size) => Program.Trace();

        public static implicit operator float(Größe size) => Program.Trace();

        public static Größe operator +(Größe left, Größe right) => Program.Trace() == 0 ? left : right;

        int IComparable<int>.CompareTo(int other) => Program.Trace();

        public static IEnumerable<int> Each()
        {
            yield return Program.Trace();
        }

        public static int Use(int seed)
        {
            Func<int, int> add = value => value + seed + Program.Trace();
            return add(Twice(seed));

            static int Twice(int value) => (2 * value) + Program.Trace();
        }
    }
}

namespace Pasted
{
    using Shapes;

    public static class Program
    {
        public static byte Trace()
        {
            var frame = new StackFrame(1, true);
            Console.WriteLine($"{frame.GetMethod().MetadataToken:x8}\t{new StackTrace(frame).ToString().TrimEnd()}");
            return 0;
        }

        public static unsafe void Main()
        {
            int count = 0;
            var box = new Box<string>("a");
            box.Map<int>(null, ref count, null, null);
            box.Put("a");
            box.Put(new string[0]);
            new Box<string>.Lid<int>().Close(default, default);
            var size = new Größe();
            Größe.Ändern();
            Größe.Take(size.Count);
            Größe.Take("a");
            Größe.Take(null, 0);
            Größe.Take(null, true, 'a');
            Größe.Take(1m, out _);
            Größe.Paint(Hue.Red);
            Größe.Paint(0.5);
            long whole = size + size;
            float part = size;
            ((IComparable<int>)size).CompareTo((int)(whole + part));
            foreach (int each in Größe.Each())
            {
                Größe.Use(each);
            }
        }
    }
}
