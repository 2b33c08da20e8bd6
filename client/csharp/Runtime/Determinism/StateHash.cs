using System;

namespace Tickrelay {
	/// <summary>A hash of a game's state, for ReportHash: FNV-1a, 64 bits.</summary>
	public sealed class StateHash {
		const ulong Start = 0xcbf29ce484222325, Prime = 0x100000001b3;

		/// <summary>Of all that was added so far. More may follow.</summary>
		public ulong Value { get; private set; } = Start;

		public StateHash Reset()
		{
			Value = Start;
			return this;
		}

		public StateHash Add(ReadOnlySpan<byte> bytes)
		{
			for (int i = 0; i < bytes.Length; i++)
				AddByte(bytes[i]);
			return this;
		}

		/// <summary>Four bytes, the lowest first.</summary>
		public StateHash Add(int value)
		{
			for (int shift = 0; shift < 32; shift += 8)
				AddByte((byte)(value >> shift & 0xff));
			return this;
		}

		public StateHash Add(uint value) => Add(unchecked((int)value));
		public StateHash Add(Fixed value) => Add(value.Raw);

		void AddByte(byte value) => Value = unchecked((Value ^ value) * Prime);
	}
}
