using System;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Tickrelay.Tests {
	static class DeterminismTests {
		static readonly RoomRandom random = new RoomRandom(new byte[RoomRandom.SeedBytes]);

		// In the order of a sweep.
		static readonly string[] operations = {
			"add", "sub", "mul", "div", "length", "atan2", "between", "neg", "abs", "sqrt", "sin", "cos",
			"from_int", "floor", "round", "below", "next"
		};

		[Test]
		public static void EveryVectorHolds()
		{
			string[] lines = File.ReadAllLines("docs/reference/determinism-vectors.txt");
			Check.That(lines.Length > 500, "the vectors are there");
			foreach (string line in lines.Where(text => text[0] != '#'))
				Check.That(Holds(line.Split(' ')), line);
		}

		[Test]
		public static void NothingMakesGarbage()
		{
			var hash = new StateHash();
			var seed = new byte[RoomRandom.SeedBytes];
			Sweep(hash, operations.Length);
			long before = GC.GetAllocatedBytesForCurrentThread();
			Sweep(hash, 10000);
			random.Save(seed);
			random.Restore(seed);
			hash.Reset().Add(seed);
			Check.Equal(before, GC.GetAllocatedBytesForCurrentThread());
		}

		[Test]
		public static void ASeedMayLieInsideASnapshot()
		{
			var snapshot = new byte[20];
			random.Save(snapshot.AsSpan(4));
			Check.Equal(random.Next(), new RoomRandom(snapshot.AsSpan(4)).Next());
			Check.Throws<ArgumentException>(() => random.Save(snapshot));
		}

		[Test]
		public static void NumbersCompareAndPrint()
		{
			Check.That(-Fixed.One < Fixed.Half && Fixed.Half + Fixed.Half == Fixed.One, "the order");
			Check.Equal("-1.5", Fixed.FromDouble(-1.5).ToString());
		}

		static bool Holds(string[] words)
		{
			var hash = new StateHash();
			switch (words[0]) {
			case "seed":
				random.Restore(Bytes(words[1]));
				return true;
			case "save":
				var saved = new byte[RoomRandom.SeedBytes];
				random.Save(saved);
				return saved.SequenceEqual(Bytes(words[1]));
			case "double":
				double value = double.Parse(words[1], CultureInfo.InvariantCulture);
				return Fixed.FromDouble(value).Raw == int.Parse(words[2]);
			case "hash":
				hash.Add(Bytes(words[1].Substring(1)));
				break;
			case "circle":
				for (int angle = 0; angle < Fixed.One.Raw; angle++)
					hash.Add(Fixed.Sin(Fixed.FromRaw(angle)));
				break;
			case "sweep":
				Sweep(hash, int.Parse(words[1]));
				break;
			default:
				Fixed a = Fixed.FromRaw(int.Parse(words[1])), b = Fixed.FromRaw(int.Parse(words[2]));
				return Apply(words[0], a, b) == int.Parse(words[3]);
			}
			return hash.Value.ToString("x16") == words.Last();
		}

		static void Sweep(StateHash hash, int count)
		{
			for (int i = 0; i < count; i++)
				hash.Add(Apply(operations[i % operations.Length], Operand(), Operand()));
		}

		static Fixed Operand() => Fixed.FromRaw(unchecked((int)random.Next()) >> (int)random.Below(32));

		static int Apply(string operation, Fixed a, Fixed b)
		{
			switch (operation) {
			case "add": return (a + b).Raw;
			case "sub": return (a - b).Raw;
			case "mul": return (a * b).Raw;
			case "div": return (a / b).Raw;
			case "length": return Fixed.Length(a, b).Raw;
			case "atan2": return Fixed.Atan2(a, b).Raw;
			case "between": return random.Between(a, b).Raw;
			case "neg": return (-a).Raw;
			case "abs": return Fixed.Abs(a).Raw;
			case "sqrt": return Fixed.Sqrt(a).Raw;
			case "sin": return Fixed.Sin(a).Raw;
			case "cos": return Fixed.Cos(a).Raw;
			case "from_int": return Fixed.FromInt(a.Raw).Raw;
			case "floor": return Fixed.Floor(a);
			case "round": return Fixed.Round(a);
			case "below": return unchecked((int)random.Below((uint)a.Raw));
			case "next": return unchecked((int)random.Next());
			default: throw new ArgumentException("no such operation: " + operation);
			}
		}

		static byte[] Bytes(string hex) =>
			Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();
	}
}
