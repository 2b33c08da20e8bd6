// Compiled with the C# package's sources, and prints each of its public members.

using System;
using System.Linq;
using System.Reflection;

static class ListApi
{
	const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static |
				 BindingFlags.DeclaredOnly;

	static string Describe(MemberInfo member) => member is FieldInfo field && field.IsLiteral
		? $"{field.Name} = {field.GetRawConstantValue()}"
		: member.ToString();

	static void Main()
	{
		var lines = from type in Assembly.GetExecutingAssembly().GetExportedTypes()
			    from member in type.GetMembers(Own)
			    where !(member is PropertyInfo)
			    select $"{type}: {Describe(member)}";
		Console.WriteLine(string.Join("\n", lines.OrderBy(line => line, StringComparer.Ordinal)));
	}
}
