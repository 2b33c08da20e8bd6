using System;
using System.Runtime.InteropServices;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// Chat and commands, in any room. They are in no frame or replay, so keep them out of a
	/// simulation. One travels with the next tick, unless it is sent atOnce.
	/// </summary>
	public sealed unsafe class Messages {
		readonly ClientHandle client;

		internal Messages(ClientHandle client) => this.client = client;

		public Status Send(byte kind, ReadOnlySpan<byte> data, Channel channel = Channel.Ordered,
			Audience to = Audience.Everyone, bool atOnce = false) =>
			Enqueue(to, default(ReadOnlySpan<ushort>), kind, data, channel, atOnce);

		public Status SendTo(ReadOnlySpan<ushort> seats, byte kind, ReadOnlySpan<byte> data,
			Channel channel = Channel.Ordered, bool atOnce = false) =>
			Enqueue(Audience.Seats, seats, kind, data, channel, atOnce);

		public Status SendTo(ushort seat, byte kind, ReadOnlySpan<byte> data,
			Channel channel = Channel.Ordered, bool atOnce = false) =>
			SendTo(new ReadOnlySpan<ushort>(&seat, 1), kind, data, channel, atOnce);

		/// <summary>For an authority: passes a held message on, or throws it away.</summary>
		public Status Judge(uint held, bool approved) =>
			C.tickrelay_judge_message(client, held, approved ? (byte)1 : (byte)0);

		Status Enqueue(Audience to, ReadOnlySpan<ushort> seats, byte kind, ReadOnlySpan<byte> data,
			Channel channel, bool atOnce)
		{
			fixed (ushort* firstSeat = &MemoryMarshal.GetReference(seats))
			fixed (byte* bytes = &MemoryMarshal.GetReference(data)) {
				var message = new CMessage {
					Size = (UIntPtr)sizeof(CMessage),
					Channel = channel,
					To = to,
					Seats = firstSeat,
					SeatCount = (UIntPtr)seats.Length,
					Kind = kind,
					AtOnce = atOnce ? (byte)1 : (byte)0,
					Data = new CBytes(bytes, data.Length),
				};
				return C.tickrelay_send_message(client, &message);
			}
		}
	}
}
