// What only .NET 11's compiler precompiles: runtime async methods and type maps.

using System.Runtime.InteropServices;
using System.Threading.Tasks;

[assembly: TypeMap<Eleven.Group>("foreign/Widget", typeof(Eleven.Widget))]
[assembly: TypeMapAssociation<Eleven.Group>(typeof(Eleven.Widget), typeof(Eleven.WidgetProxy))]
[assembly: TypeMapAssemblyTarget<Eleven.Group>("Eleven")]

namespace Eleven;

public class Group;

public class Widget;

public class WidgetProxy;

public static class Waiting
{
    public static async Task<int> Twice(Task<int> first, double scale) => (int)((await first + await first) * scale);
}
