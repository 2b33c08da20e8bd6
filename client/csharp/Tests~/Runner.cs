using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace Tickrelay.Tests {
	[AttributeUsage(AttributeTargets.Method)]
	sealed class TestAttribute : Attribute { }

	static class Runner {
		static int Main(string[] words)
		{
			string wanted = words.FirstOrDefault() ?? "";
			object[] arguments = words.Skip(1).ToArray<object>();
			MethodInfo[] tests = typeof(Runner).Assembly.GetTypes()
				.SelectMany(type => type.GetMethods())
				.Where(test => test.IsDefined(typeof(TestAttribute)) && NameOf(test).Contains(wanted) &&
					test.GetParameters().Length == arguments.Length)
				.ToArray();
			if (tests.Length == 0)
				Console.WriteLine($"No test matches \"{wanted}\" with {arguments.Length} arguments");
			return tests.Length > 0 && tests.Count(test => !Passes(test, arguments)) == 0 ? 0 : 1;
		}

		static string NameOf(MethodInfo test) => $"{test.DeclaringType.Name}.{test.Name}";

		static bool Passes(MethodInfo test, object[] arguments)
		{
			try {
				test.Invoke(null, arguments);
				Console.WriteLine($"ok {NameOf(test)}");
				return true;
			} catch (TargetInvocationException failure) {
				Console.WriteLine($"FAILED {NameOf(test)}: {failure.InnerException}");
				return false;
			}
		}
	}

	static class Check {
		public static void That(bool condition, string what)
		{
			if (!condition)
				throw new Exception($"not so: {what}");
		}

		public static void Equal<T>(T expected, T actual)
		{
			if (!EqualityComparer<T>.Default.Equals(expected, actual))
				throw new Exception($"expected {expected}, got {actual}");
		}

		public static void Ok(Status status)
		{
			if (status != Status.Ok)
				throw new Exception($"expected Ok, got {status}");
		}

		public static T Throws<T>(Action action) where T : Exception
		{
			try {
				action();
			} catch (T expected) {
				return expected;
			}
			throw new Exception($"expected {typeof(T).Name}");
		}
	}
}
