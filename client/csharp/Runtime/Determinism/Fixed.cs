using System;
using System.Globalization;

namespace Tickrelay {
	/// <summary>
	/// A number that counts 65,536ths. Results round toward zero, stop at MinValue and MaxValue,
	/// and are the same as in C and TypeScript.
	/// </summary>
	public readonly partial struct Fixed : IEquatable<Fixed>, IComparable<Fixed> {
		const int RawOne = 0x10000;

		public static readonly Fixed Zero = new Fixed(0);
		public static readonly Fixed Half = new Fixed(RawOne / 2);
		public static readonly Fixed One = new Fixed(RawOne);
		public static readonly Fixed MinValue = new Fixed(int.MinValue);
		public static readonly Fixed MaxValue = new Fixed(int.MaxValue);

		/// <summary>The count of 65,536ths, for inputs and snapshots.</summary>
		public readonly int Raw;

		Fixed(long raw)
		{
			Raw = (int)Math.Max(int.MinValue, Math.Min(raw, int.MaxValue));
		}

		public static Fixed FromRaw(int raw) => new Fixed(raw);
		public static Fixed FromInt(int whole) => new Fixed((long)whole * RawOne);

		/// <summary>For constants, and for inputs before they are sent. NaN gives 0.</summary>
		public static Fixed FromDouble(double value)
		{
			if (double.IsNaN(value))
				return Zero;
			return new Fixed((long)Math.Max(int.MinValue, Math.Min(value * RawOne, int.MaxValue)));
		}

		/// <summary>For drawing.</summary>
		public double ToDouble() => (double)Raw / RawOne;

		/// <summary>The integer at or below a.</summary>
		public static int Floor(Fixed a) => a.Raw >> 16;

		/// <summary>The nearest integer; a half goes away from zero.</summary>
		public static int Round(Fixed a) => (int)((a.Raw + Math.Sign(a.Raw) * (RawOne / 2L)) / RawOne);

		public static Fixed operator +(Fixed a, Fixed b) => new Fixed((long)a.Raw + b.Raw);
		public static Fixed operator -(Fixed a, Fixed b) => new Fixed((long)a.Raw - b.Raw);
		public static Fixed operator -(Fixed a) => new Fixed(-(long)a.Raw);
		public static Fixed operator *(Fixed a, Fixed b) => new Fixed((long)a.Raw * b.Raw / RawOne);

		/// <summary>Division by zero gives MinValue, 0 or MaxValue, by the sign of a.</summary>
		public static Fixed operator /(Fixed a, Fixed b) =>
			new Fixed(b.Raw == 0 ? (long)a.Raw << 31 : (long)a.Raw * RawOne / b.Raw);

		public static Fixed Abs(Fixed a) => a.Raw < 0 ? -a : a;

		/// <summary>0 for a negative number.</summary>
		public static Fixed Sqrt(Fixed a) => a.Raw < 0 ? Zero : Root((ulong)a.Raw * RawOne);

		/// <summary>The length of a vector, whose squares may be far beyond MaxValue.</summary>
		public static Fixed Length(Fixed x, Fixed y) =>
			Root((ulong)((long)x.Raw * x.Raw) + (ulong)((long)y.Raw * y.Raw));

		public static bool operator ==(Fixed a, Fixed b) => a.Raw == b.Raw;
		public static bool operator !=(Fixed a, Fixed b) => a.Raw != b.Raw;
		public static bool operator <(Fixed a, Fixed b) => a.Raw < b.Raw;
		public static bool operator >(Fixed a, Fixed b) => a.Raw > b.Raw;
		public static bool operator <=(Fixed a, Fixed b) => a.Raw <= b.Raw;
		public static bool operator >=(Fixed a, Fixed b) => a.Raw >= b.Raw;

		public bool Equals(Fixed other) => this == other;
		public override bool Equals(object other) => other is Fixed && this == (Fixed)other;
		public override int GetHashCode() => Raw;
		public int CompareTo(Fixed other) => Raw.CompareTo(other.Raw);
		public override string ToString() => ToDouble().ToString("0.#####", CultureInfo.InvariantCulture);

		// Rounded down, one bit at a time.
		static Fixed Root(ulong square)
		{
			ulong root = 0;
			for (ulong bit = 1UL << 31; bit != 0; bit >>= 1)
				if ((root | bit) * (root | bit) <= square)
					root |= bit;
			return new Fixed((long)root);
		}
	}
}
