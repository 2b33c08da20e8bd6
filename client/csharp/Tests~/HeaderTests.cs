using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Tickrelay.Tests {
	// Walks tickrelay.h, and has the C compiler confirm what the binding makes of each declaration.
	static class HeaderTests {
		const string HeaderPath = "client/c/include/tickrelay.h";
		const string PartsFolder = "client/c/include/tickrelay";

		// Runtime/Determinism has these in C#, RelayClient.Deadline gives the timeout, and Session.Update() pumps.
		static readonly Regex unbound = new Regex("^(fixed_|random|hash_|socket_timeout_ms|socket_update)");
		static readonly Assembly binding = typeof(RelayClient).Assembly;
		static readonly string header = Regex.Replace(
			string.Concat(Directory.GetFiles(PartsFolder).Select(File.ReadAllText)), @"/\*.*?\*/", "",
			RegexOptions.Singleline);
		static readonly Dictionary<string, string> renamedEnums = new Dictionary<string, string> {
			{ "state", "ClientState" }, { "event_type", "RelayEventType" }, { "type", "PropertyType" },
		};

		[Test]
		public static void StructsHaveTheSameLayout()
		{
			var claims = new List<string>();
			foreach (Match found in Declarations(@"typedef struct tickrelay_(\w+) {(.*?)}")) {
				string name = "tickrelay_" + found.Groups[1];
				Type type = binding.GetType("Tickrelay.Native.C" + Pascal(found.Groups[1].Value), true);
				claims.Add($"sizeof({name}) == {Marshal.SizeOf(type)}");
				string[] fields = Captures(found.Groups[2].Value, @"(\w+)(?:\[\d+\])?[,;]");
				Check.Equal(fields.Length, type.GetFields().Count(field => !field.IsStatic));
				foreach (string field in fields) {
					claims.Add($"offsetof({name}, {field}) == {Marshal.OffsetOf(type, Pascal(field))}");
					claims.Add(Alike($"(({name} *)0)->{field}", type.GetField(Pascal(field)).FieldType));
				}
			}
			Confirm(claims);
		}

		[Test]
		public static void EnumsHaveTheSameValues()
		{
			var claims = new List<string>();
			foreach (Match found in Declarations(@"typedef enum tickrelay_(\w+) {(.*?)}")) {
				string name = found.Groups[1].Value;
				Type type = binding.GetType(
					"Tickrelay." + (renamedEnums.ContainsKey(name) ? renamedEnums[name] : Pascal(name)), true);
				string[] enumerators = Captures(found.Groups[2].Value, @"(TICKRELAY_\w+)");
				Check.Equal(enumerators.Length, Enum.GetNames(type).Length);
				foreach (string enumerator in enumerators) {
					string member = Regex.Replace(enumerator, "^TICKRELAY_((REASON|ENTRY|EVENT|FAULT|TO)_)?", "");
					claims.Add($"{enumerator} == {(int)Enum.Parse(type, Pascal(member))}");
				}
			}
			Confirm(claims);
		}

		[Test]
		public static void FunctionsHaveTheSameParameters()
		{
			var claims = new List<string>();
			Type imports = binding.GetType("Tickrelay.Native.C", true);
			foreach (Match found in Declarations(@"\nTICKRELAY_API (?<result>[\w *]+?)tickrelay_(\w+)\((.*?)\);")) {
				MethodInfo import = imports.GetMethod("tickrelay_" + found.Groups[1]);
				Check.That(import != null, $"{found.Groups[1]} is bound");
				string[] parameters = found.Groups[2].Value.Split(',').Where(text => text != "void").ToArray();
				Check.Equal(parameters.Length, import.GetParameters().Length);
				foreach (ParameterInfo parameter in import.GetParameters()) {
					string text = parameters[parameter.Position].Trim();
					string type = text.EndsWith("]") ? "void *" : Regex.Replace(text, @"\w+$", "");
					claims.Add(Alike($"({type})0", parameter.ParameterType));
				}
				string result = found.Groups["result"].Value.Trim();
				Check.Equal(result == "void", import.ReturnType == typeof(void));
				if (result != "void")
					claims.Add(Alike($"({result}){{0}}", import.ReturnType));
			}
			Confirm(claims);
		}

		[Test]
		public static void ConstantsAreTheSame()
		{
			List<string> claims = typeof(Limits).GetFields()
				.Select(limit => $"TICKRELAY{Regex.Replace(limit.Name, "[A-Z]", "_$0").ToUpperInvariant()} == " +
					limit.GetRawConstantValue())
				.ToList();
			claims.Add($"TICKRELAY_NO_SEAT == {Seats.None} && TICKRELAY_OWNER_HOST == {Seats.Host}");
			claims.Add($"TICKRELAY_GLOBAL == {(int)EntityFlags.Global}");
			claims.Add($"TICKRELAY_OUTLIVES == {(int)EntityFlags.Outlives}");
			claims.Add($"TICKRELAY_ENTITY_ID(40000, 7) == {Entities.Id(40000, 7)}");
			claims.Add($"TICKRELAY_AVATAR(3) == {Entities.Avatar(3)}");
			Confirm(claims);
		}

		[Test]
		public static void ThePackageHasTheLibrarysVersion()
		{
			string manifest = File.ReadAllText("client/csharp/package.json");
			Check.Equal(RelayClient.LibraryVersion.ToString(), Captures(manifest, "\"version\": \"(.*?)\"")[0]);
		}

		static IEnumerable<Match> Declarations(string pattern) =>
			Regex.Matches(header, pattern, RegexOptions.Singleline).Cast<Match>()
				.Where(found => !unbound.IsMatch(found.Groups[1].Value));

		static string[] Captures(string text, string pattern) =>
			Regex.Matches(text, pattern).Cast<Match>().Select(found => found.Groups[1].Value).ToArray();

		static string Pascal(string name) => string.Concat(
			name.Split('_').Select(word => char.ToUpperInvariant(word[0]) + word.Substring(1).ToLowerInvariant()));

		static string Alike(string expression, Type type)
		{
			Check.That(type != typeof(bool) && type != typeof(char) && type != typeof(string) && !type.IsArray,
				$"{expression} is blittable");
			int size = !type.IsValueType ? IntPtr.Size : Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
			int isFloat = type == typeof(float) ? 1 : 0;
			return $"sizeof({expression}) == {size} && _Generic({expression}, float: 1, default: 0) == {isFloat}";
		}

		static void Confirm(List<string> claims)
		{
			Check.That(claims.Count > 10, "the header was understood");
			var command = new ProcessStartInfo("cc", $"-fsyntax-only -include {HeaderPath} -xc -") {
				UseShellExecute = false, RedirectStandardInput = true,
			};
			using (Process compiler = Process.Start(command)) {
				foreach (string claim in claims)
					compiler.StandardInput.WriteLine($"_Static_assert({claim}, \"{claim}\");");
				compiler.StandardInput.Close();
				compiler.WaitForExit();
				Check.Equal(0, compiler.ExitCode);
			}
		}
	}
}
