using System;

namespace Tickrelay {
	// Sine, cosine and atan2 in turns, from the polynomials of docs/reference/determinism.md.
	public readonly partial struct Fixed {
		const int HalfTurn = 0x8000, QuarterTurn = 0x4000, SineBits = 14, SlopeBits = 20;

		static readonly int[] SineTerms = { 3864, 172272, 5026995, 85569306, 693598668, 1686629713 };
		static readonly int[] ArctangentTerms = { 3560538, 14548491, 30784533, 56445317, 170868419 };

		/// <summary>One is a full turn.</summary>
		public static Fixed Sin(Fixed turns) => Sine(turns.Raw);

		/// <summary>One is a full turn.</summary>
		public static Fixed Cos(Fixed turns) => Sine((long)turns.Raw + QuarterTurn);

		/// <summary>The direction of (x, y), up to half a turn either way; 0 for (0, 0).</summary>
		public static Fixed Atan2(Fixed y, Fixed x)
		{
			long rise = Math.Abs((long)y.Raw), run = Math.Abs((long)x.Raw);
			long angle = rise <= run ? Arctangent(rise, run) : QuarterTurn - Arctangent(run, rise);
			if (x.Raw < 0)
				angle = HalfTurn - angle;
			return new Fixed(y.Raw < 0 ? -angle : angle);
		}

		static Fixed Sine(long angle)
		{
			long folded = angle & (HalfTurn - 1);
			long size = Polynomial(SineTerms, Math.Min(folded, HalfTurn - folded), SineBits);
			return new Fixed((angle & HalfTurn) != 0 ? -size : size);
		}

		static long Arctangent(long opposite, long adjacent) =>
			opposite == 0 ? 0 : Polynomial(ArctangentTerms, (opposite << SlopeBits) / adjacent, SlopeBits);

		// An odd polynomial of x / 2^bits, whose terms alternate in sign.
		static long Polynomial(int[] terms, long x, int bits)
		{
			long sum = 0;
			foreach (int term in terms)
				sum = term - ((sum * x >> bits) * x >> bits);
			return ((sum * x >> (bits + 13)) + 1) >> 1;
		}
	}
}
