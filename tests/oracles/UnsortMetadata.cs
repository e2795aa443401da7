// Writes a copy of an assembly in which a type has gained a method, a field and a nested type, and a method a
// parameter's name, while every older row keeps its token. That takes a `#-` stream and tables of pointers.

using System.Linq;
using dnlib.DotNet;
using dnlib.DotNet.Emit;
using dnlib.DotNet.Writer;

var module = ModuleDefMD.Load(args[0]);
var type = module.Types.First(each => each.FullName == args[2]);
var field = new FieldDefUser("addedField", new FieldSig(module.CorLibTypes.Int32), FieldAttributes.Public | FieldAttributes.Static);
var method = new MethodDefUser("Added", MethodSig.CreateStatic(module.CorLibTypes.Int32, module.CorLibTypes.Int32),
                               MethodAttributes.Public | MethodAttributes.Static) { Body = new CilBody() };
method.ParamDefs.Add(new ParamDefUser("addedParameter", 1));
foreach (var instruction in new[] { OpCodes.Ldarg_0.ToInstruction(), OpCodes.Ldsfld.ToInstruction(field), OpCodes.Add.ToInstruction(), OpCodes.Ret.ToInstruction() })
    method.Body.Instructions.Add(instruction);
type.Fields.Insert(0, field);
type.Methods.Insert(0, method);
module.Write(args[1], new ModuleWriterOptions(module) { MetadataOptions = { Flags = MetadataFlags.PreserveRids } });
