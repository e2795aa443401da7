// Prints, as JSON by method token, the IL of an assembly and what its PDB says, as .NET's own libraries read them.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.Json;

using var image = new PEReader(File.OpenRead(args[0]));
MetadataReader metadata = image.GetMetadataReader();
image.TryOpenAssociatedPortablePdb(args[0], path => File.Exists(path) ? File.OpenRead(path) : null, out var found, out _);
MetadataReader pdb = found?.GetMetadataReader();
Dictionary<ushort, OpCode> opcodes =
    typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(each => (ushort)each.Value);

var methods = new Dictionary<string, object>();
foreach (MethodDefinitionHandle method in metadata.MethodDefinitions)
{
    if (metadata.GetMethodDefinition(method).RelativeVirtualAddress is int rva and not 0)
    {
        MethodBodyBlock body = image.GetMethodBody(rva);
        methods[Token(method)] = new { il = Instructions(body.GetILReader()), source = pdb == null ? null : Source(method) };
    }
}
Console.WriteLine(JsonSerializer.Serialize(methods));

static string Token(EntityHandle handle) => $"0x{MetadataTokens.GetToken(handle):x8}";

object Source(MethodDefinitionHandle method)
{
    MethodDebugInformation debug = pdb.GetMethodDebugInformation(method);
    MethodDefinitionHandle kickoff = debug.GetStateMachineKickoffMethod();
    return new
    {
        kickoff = kickoff.IsNil ? null : Token(kickoff),
        points = debug.GetSequencePoints().Select(point =>
        {
            string file = pdb.GetString(pdb.GetDocument(point.Document).Name);
            return point.IsHidden ? (object)new { il = point.Offset, file, hidden = true } : new
            {
                il = point.Offset, file, line = point.StartLine, column = point.StartColumn,
                end_line = point.EndLine, end_column = point.EndColumn,
            };
        }),
        locals = from scope in pdb.GetLocalScopes(method).Select(pdb.GetLocalScope)
                 from local in scope.GetLocalVariables().Select(pdb.GetLocalVariable)
                 orderby local.Index, scope.StartOffset
                 select new object[] { local.Index, pdb.GetString(local.Name), scope.StartOffset, scope.EndOffset },
    };
}

// Each is an offset, a name, a kind of operand and the operand.
List<object[]> Instructions(BlobReader reader)
{
    var all = new List<object[]>();
    while (reader.RemainingBytes > 0)
    {
        int offset = reader.Offset;
        byte first = reader.ReadByte();
        OpCode opcode = opcodes[first == 0xfe ? (ushort)(0xfe00 | reader.ReadByte()) : first];
        (string kind, object operand) = opcode.OperandType switch
        {
            OperandType.InlineNone => ("exact", (object)""),
            OperandType.ShortInlineI => ("exact", reader.ReadSByte()),
            OperandType.ShortInlineVar => ("exact", reader.ReadByte()),
            OperandType.InlineVar => ("exact", reader.ReadUInt16()),
            OperandType.InlineI => ("exact", reader.ReadInt32()),
            OperandType.InlineI8 => ("exact", reader.ReadInt64()),
            OperandType.ShortInlineR => ("f", Convert.ToHexString(reader.ReadBytes(4))),
            OperandType.InlineR => ("d", Convert.ToHexString(reader.ReadBytes(8))),
            OperandType.ShortInlineBrTarget => ("exact", Label(reader.ReadSByte() + reader.Offset)),
            OperandType.InlineBrTarget => ("exact", Label(reader.ReadInt32() + reader.Offset)),
            OperandType.InlineSwitch => ("exact", Targets(ref reader)),
            _ => ("part", Name(MetadataTokens.Handle(reader.ReadInt32()))),
        };
        all.Add([offset, opcode.Name, kind, operand]);
    }
    return all;
}

static string Label(int offset) => $"IL_{offset:x4}";

static string Targets(ref BlobReader reader)
{
    var distances = new int[reader.ReadInt32()];
    foreach (ref int distance in distances.AsSpan())
    {
        distance = reader.ReadInt32();
    }
    int end = reader.Offset;
    return $"({string.Join(", ", distances.Select(distance => Label(end + distance)))})";
}

// Some text that any way of printing the token must hold.
string Name(Handle handle) => handle.Kind switch
{
    HandleKind.UserString => '"' + string.Concat(metadata.GetUserString((UserStringHandle)handle).TakeWhile(char.IsAsciiLetter)),
    HandleKind.MethodDefinition => '.' + metadata.GetString(metadata.GetMethodDefinition((MethodDefinitionHandle)handle).Name),
    HandleKind.FieldDefinition => '.' + metadata.GetString(metadata.GetFieldDefinition((FieldDefinitionHandle)handle).Name),
    HandleKind.MemberReference => '.' + metadata.GetString(metadata.GetMemberReference((MemberReferenceHandle)handle).Name),
    HandleKind.MethodSpecification => Name(metadata.GetMethodSpecification((MethodSpecificationHandle)handle).Method) + '<',
    HandleKind.TypeDefinition => metadata.GetString(metadata.GetTypeDefinition((TypeDefinitionHandle)handle).Name).Split('`')[0],
    HandleKind.TypeReference => metadata.GetString(metadata.GetTypeReference((TypeReferenceHandle)handle).Name).Split('`')[0],
    _ => "",
};
