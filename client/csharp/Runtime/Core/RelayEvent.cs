using System;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// <see cref="RelayEventType"/> says which members apply. Data and Frame's entries last until the
	/// next event is asked for.
	/// </summary>
	public readonly struct RelayEvent {
		readonly EventBytes data;

		internal RelayEvent(CEvent source, EventBuffer buffer)
		{
			Type = source.Type;
			Reason = source.Reason;
			Frame = new Frame(source.Frame.Number, buffer.Add(source.Frame.Entries.AsSpan()));
			data = buffer.Add(source.Data.AsSpan());
			Fingerprint = source.Fingerprint;
			Seat = source.Seat;
			Kind = source.Kind;
			Removed = source.Removed != 0;
			Channel = source.Channel;
			Held = source.Held;
			Entity = source.Entity;
			Properties = source.Properties;
			Fault = source.Fault;
		}

		public RelayEventType Type { get; }
		public Reason Reason { get; }
		public Frame Frame { get; }
		public ReadOnlySpan<byte> Data => data.Bytes;
		/// <summary>Of the log so far. Save it with the game's state, for ResumePoint.</summary>
		public ulong Fingerprint { get; }
		public ushort Seat { get; }
		public byte Kind { get; }
		public bool Removed { get; }
		public Channel Channel { get; }
		/// <summary>If not 0, the message waits for Messages.Judge().</summary>
		public uint Held { get; }
		public uint Entity { get; }
		/// <summary>A bit for each property's number. See Concerns().</summary>
		public uint Properties { get; }
		public Fault Fault { get; }

		/// <summary>Whether a Change or Refused is about this property.</summary>
		public bool Concerns(Property property) => (Properties >> property.Number & 1) != 0;
	}
}
