using System;
using System.Runtime.InteropServices;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>A ping that needs no ticket, to choose a region. Send it to a relay's UDP port.</summary>
	public static unsafe class RegionPing {
		public static byte[] Request(ulong token)
		{
			var datagram = new byte[Limits.PingBytes];
			fixed (byte* bytes = datagram)
				C.tickrelay_ping_write(bytes, token);
			return datagram;
		}

		public static bool TryReadAnswer(ReadOnlySpan<byte> datagram, out ulong token)
		{
			token = 0;
			fixed (ulong* read = &token)
			fixed (byte* bytes = &MemoryMarshal.GetReference(datagram))
				return C.tickrelay_pong_read(bytes, (UIntPtr)datagram.Length, read) != 0;
		}
	}
}
