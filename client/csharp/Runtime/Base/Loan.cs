// Events lend their bytes to the game. These are copies in a managed buffer that each event
// reuses, so no pointer into the library escapes, and nothing is allocated.
using System;

namespace Tickrelay {
	sealed class Lender {
		// The default grows only for a snapshot or an unusually large frame.
		public Lender(int capacity = Limits.MessageMax) => Buffer = new byte[capacity];

		public byte[] Buffer { get; private set; }
		public long Generation { get; private set; }
		int used;

		public void TakeAllBack()
		{
			Generation++;
			used = 0;
		}

		public Loan LendCopyOf(ReadOnlySpan<byte> bytes)
		{
			if (bytes.Length > Buffer.Length - used) {
				byte[] grown = Buffer;
				Array.Resize(ref grown, Math.Max(used + bytes.Length, 2 * grown.Length));
				Buffer = grown;
			}
			bytes.CopyTo(new Span<byte>(Buffer, used, bytes.Length));
			var loan = new Loan(this, Generation, used, bytes.Length);
			used += bytes.Length;
			return loan;
		}
	}

	readonly struct Loan {
		readonly Lender lender;
		readonly long generation;
		readonly int start, length;

		public Loan(Lender lender, long generation, int start, int length)
		{
			this.lender = lender;
			this.generation = generation;
			this.start = start;
			this.length = length;
		}

		public ReadOnlySpan<byte> Bytes {
			get {
				if (lender == null)
					return default(ReadOnlySpan<byte>);
				// Reading another frame's bytes would be a desync that is hard to find.
				if (generation != lender.Generation)
					throw new InvalidOperationException(
						"An event's or frame's bytes last only until the next is " +
						"asked for. Keep them with ToArray() or Frame.Copy().");
				return new ReadOnlySpan<byte>(lender.Buffer, start, length);
			}
		}

		public Loan Slice(int offset, int count) => new Loan(lender, generation, start + offset, count);
	}
}
