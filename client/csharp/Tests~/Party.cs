using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading;

namespace Tickrelay.Tests {
	// A client that keeps all that it is given. Its game's state is the text of all inputs.
	sealed class Guest {
		public readonly RelayClient Client;
		public readonly List<Kept> Events = new List<Kept>();
		public readonly List<Entry> Entries = new List<Entry>();
		public string State = "";

		public Guest(string ticket, ClientOptions options) => Client = new RelayClient(ticket, options);

		public void Pump()
		{
			Client.Pump();
			while (Client.TryNextEvent(out RelayEvent next)) {
				Events.Add(new Kept { Event = next, Text = Party.Text(next.Data) });
				if (next.Type == RelayEventType.Snapshot)
					State = Party.Text(next.Data);
				if (next.Type == RelayEventType.Frame)
					Simulate(next.Frame.Copy());
			}
		}

		void Simulate(Frame frame)
		{
			bool snapshotWanted = false;
			foreach (Entry entry in frame) {
				Entries.Add(entry);
				if (entry.Type == EntryType.Input)
					State += Party.Text(entry.Data);
				snapshotWanted |= entry.Type == EntryType.SnapshotWanted;
			}
			Client.ReportHash(frame.Number, (ulong)State.Length);
			if (snapshotWanted)
				Check.Ok(Client.OfferSnapshot(frame.Number, Party.Bytes(State)));
		}

		public sealed class Kept {
			public RelayEvent Event;
			public string Text;
		}
	}

	// Guests that are pumped while a test waits.
	sealed class Party : IDisposable {
		readonly List<Guest> guests = new List<Guest>();

		public static byte[] Bytes(string text) => Encoding.UTF8.GetBytes(text);
		public static string Text(ReadOnlySpan<byte> bytes) => Encoding.UTF8.GetString(bytes);

		public static void Repeat(Func<bool> isDone, string what)
		{
			TimeSpan deadline = Clock.Now + TimeSpan.FromSeconds(40);
			while (!isDone()) {
				Check.That(Clock.Now < deadline, what);
				Thread.Sleep(1);
			}
		}

		public Guest Add(string ticket, ClientOptions options = null)
		{
			guests.Add(new Guest(ticket, options));
			return guests.Last();
		}

		public Guest Join(string ticket, ClientOptions options = null)
		{
			Guest guest = Add(ticket, options);
			Await(guest, RelayEventType.Joined);
			return guest;
		}

		public void Drop(Guest guest)
		{
			guests.Remove(guest);
			guest.Client.Dispose();
		}

		public void Until(Func<bool> condition, string what) => Repeat(() => {
			guests.ForEach(guest => guest.Pump());
			return condition();
		}, what);

		// Takes the oldest event of this type off the guest's list.
		public Guest.Kept Await(Guest guest, RelayEventType type)
		{
			Guest.Kept found = null;
			Until(() => (found = guest.Events.Find(kept => kept.Event.Type == type)) != null, $"a {type} event");
			guest.Events.Remove(found);
			return found;
		}

		public Entry Await(Guest guest, EntryType type)
		{
			Until(() => guest.Entries.Exists(entry => entry.Type == type), $"a {type} entry");
			return guest.Entries.Find(entry => entry.Type == type);
		}

		public void Dispose() => guests.ForEach(guest => guest.Client.Dispose());
	}
}
