using System;
using System.Runtime.InteropServices;
using System.Text;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// One tick's entries, the same for every client. Read them with foreach, before asking for the
	/// next event.
	/// </summary>
	public readonly struct Frame {
		readonly EventBytes entries;

		internal Frame(uint number, EventBytes entries)
		{
			Number = number;
			this.entries = entries;
		}

		public uint Number { get; }

		internal ReadOnlySpan<byte> Encoded => entries.Bytes;

		/// <summary>A frame that can be kept. This allocates.</summary>
		public Frame Copy() => new Frame(Number, new EventBuffer(0).Add(entries.Bytes));

		public Enumerator GetEnumerator() => new Enumerator(entries);

		public struct Enumerator {
			EventBytes rest;

			internal Enumerator(EventBytes entries) : this() => rest = entries;

			public Entry Current { get; private set; }

			public unsafe bool MoveNext()
			{
				ReadOnlySpan<byte> bytes = rest.Bytes;
				fixed (byte* start = &MemoryMarshal.GetReference(bytes)) {
					var frame = new CFrame { Entries = new CBytes(start, bytes.Length) };
					var entry = new CEntry { Size = (UIntPtr)sizeof(CEntry) };
					if (C.tickrelay_next_entry(&frame, &entry) == 0)
						return false;
					Current = new Entry(entry, Part(entry.Seed, start), Part(entry.Name, start),
						Part(entry.Data, start));
					rest = Part(frame.Entries, start);
					return true;
				}
			}

			unsafe EventBytes Part(CBytes part, byte* start) =>
				rest.Slice(part.Data == null ? 0 : (int)(part.Data - start), (int)part.Size);
		}
	}

	/// <summary>An input, or a change in the room. <see cref="EntryType"/> says which members apply.</summary>
	public readonly struct Entry {
		readonly EventBytes seed, name, data;

		internal Entry(CEntry entry, EventBytes seed, EventBytes name, EventBytes data)
		{
			Type = entry.Type;
			Seat = entry.Seat;
			Sequence = entry.Sequence;
			Role = entry.Role;
			Reason = entry.Reason;
			Frame = entry.Frame;
			Tie = entry.Tie != 0;
			this.seed = seed;
			this.name = name;
			this.data = data;
		}

		public EntryType Type { get; }
		public ushort Seat { get; }
		/// <summary>Counts the seat's inputs, and wraps.</summary>
		public ushort Sequence { get; }
		public Role Role { get; }
		public Reason Reason { get; }
		public uint Frame { get; }
		public bool Tie { get; }
		public ReadOnlySpan<byte> Seed => seed.Bytes;
		public ReadOnlySpan<byte> Data => data.Bytes;
		/// <summary>The player's name. Each read makes a string.</summary>
		public string Name => Encoding.UTF8.GetString(name.Bytes);
	}
}
