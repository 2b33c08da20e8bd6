using System;
using static System.Buffers.Binary.BinaryPrimitives;

namespace Tickrelay {
	/// <summary>Blackman and Vigna's xoshiro128**, version 1.1. Every player can predict it.</summary>
	// A class, since a struct in a property or a readonly field would silently repeat one number.
	public sealed class RoomRandom {
		public const int SeedBytes = 16;

		uint a, b, c, d;

		/// <summary>The seed is the room's, or what Save wrote.</summary>
		public RoomRandom(ReadOnlySpan<byte> seed)
		{
			Restore(seed);
		}

		/// <summary>Starts again from a seed, as after a rollback.</summary>
		public void Restore(ReadOnlySpan<byte> seed)
		{
			CheckSize(seed.Length);
			a = ReadUInt32LittleEndian(seed);
			b = ReadUInt32LittleEndian(seed.Slice(4));
			c = ReadUInt32LittleEndian(seed.Slice(8));
			d = ReadUInt32LittleEndian(seed.Slice(12));
			// A state of zeros would stay so.
			if ((a | b | c | d) == 0)
				a = b = c = d = 0x9e3779b9;
		}

		/// <summary>Writes the seed that goes on from here, for snapshots and hashes.</summary>
		public void Save(Span<byte> seed)
		{
			CheckSize(seed.Length);
			WriteUInt32LittleEndian(seed, a);
			WriteUInt32LittleEndian(seed.Slice(4), b);
			WriteUInt32LittleEndian(seed.Slice(8), c);
			WriteUInt32LittleEndian(seed.Slice(12), d);
		}

		public uint Next()
		{
			uint oldA = a, oldB = b;
			a ^= oldB ^ d;
			b ^= oldA ^ c;
			c ^= oldA ^ oldB << 9;
			d = Rotate(oldB ^ d, 11);
			return unchecked(Rotate(oldB * 5, 7) * 9);
		}

		/// <summary>From 0 to bound - 1, each as likely; 0 if the bound is 0.</summary>
		public uint Below(uint bound) => bound == 0 ? 0 : (uint)Pick(bound);

		/// <summary>Both ends are included. It gives min if max is below it.</summary>
		public int Between(int min, int max) => max < min ? min : (int)(min + Pick((long)max - min + 1));

		/// <summary>Both ends are included. It gives min if max is below it.</summary>
		public Fixed Between(Fixed min, Fixed max) => Fixed.FromRaw(Between(min.Raw, max.Raw));

		// Draws that would favour the lowest results are thrown away.
		long Pick(long count)
		{
			long unfair = (1L << 32) % count;
			uint draw = Next();
			while (draw < unfair)
				draw = Next();
			return draw % count;
		}

		static uint Rotate(uint word, int bits) => word << bits | word >> (32 - bits);

		static void CheckSize(int size)
		{
			if (size != SeedBytes)
				throw new ArgumentException($"a seed has {SeedBytes} bytes, not {size}", "seed");
		}
	}
}
