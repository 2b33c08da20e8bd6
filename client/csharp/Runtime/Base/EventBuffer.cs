// The bytes that an event shows the game. They are copies in a managed buffer that each event
// reuses, so no pointer into the library escapes, and nothing is allocated.
using System;

namespace Tickrelay {
	sealed class EventBuffer {
		// The default grows only for a snapshot or an unusually large frame.
		public EventBuffer(int capacity = Limits.MessageMax) => Bytes = new byte[capacity];

		public byte[] Bytes { get; private set; }
		public long Generation { get; private set; }
		int used;

		public void Reset()
		{
			Generation++;
			used = 0;
		}

		public EventBytes Add(ReadOnlySpan<byte> bytes)
		{
			if (bytes.Length > Bytes.Length - used) {
				byte[] grown = Bytes;
				Array.Resize(ref grown, Math.Max(used + bytes.Length, 2 * grown.Length));
				Bytes = grown;
			}
			bytes.CopyTo(new Span<byte>(Bytes, used, bytes.Length));
			var added = new EventBytes(this, Generation, used, bytes.Length);
			used += bytes.Length;
			return added;
		}
	}

	readonly struct EventBytes {
		readonly EventBuffer buffer;
		readonly long generation;
		readonly int start, length;

		public EventBytes(EventBuffer buffer, long generation, int start, int length)
		{
			this.buffer = buffer;
			this.generation = generation;
			this.start = start;
			this.length = length;
		}

		public ReadOnlySpan<byte> Bytes {
			get {
				if (buffer == null)
					return default(ReadOnlySpan<byte>);
				// Reading another frame's bytes would be a desync that is hard to find.
				if (generation != buffer.Generation)
					throw new InvalidOperationException(
						"An event's or frame's bytes last only until the next is " +
						"asked for. Keep them with ToArray() or Frame.Copy().");
				return new ReadOnlySpan<byte>(buffer.Bytes, start, length);
			}
		}

		public EventBytes Slice(int offset, int count) => new EventBytes(buffer, generation, start + offset, count);
	}
}
