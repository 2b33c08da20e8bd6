using System;
using System.IO;
using System.Linq;

namespace Tickrelay.Tests {
	static class LockstepTests {
		[Test]
		public static void PlayAndLeave(string annsTicket, string zoesTicket)
		{
			using (var party = new Party()) {
				Guest ann = party.Add(annsTicket);
				Check.Equal(ClientState.Joining, ann.Client.Info.State);
				Guest zoe = party.Join(zoesTicket, new ClientOptions { Playout = TimeSpan.FromMilliseconds(20) });
				Check.Equal("m zoë 1", $"{zoe.Client.Room} {zoe.Client.Player} {zoe.Client.Seat}");
				Entry start = party.Await(ann, EntryType.Start);
				Check.Equal("dunes", Party.Text(start.Data));
				Check.Equal(Limits.SeedBytes, start.Seed.Length);
				Check.That(start.Seed.SequenceEqual(party.Await(zoe, EntryType.Start).Seed), "one seed");
				Check.Equal("zoë", ann.Entries.Last(entry => entry.Type == EntryType.Seat).Name);

				Check.Equal(Status.TooLarge, ann.Client.SendInput(new byte[Limits.InputMax + 1]));
				Check.Ok(ann.Client.SendInput(new ReadOnlySpan<byte>(Party.Bytes("-a-"), 1, 1)));
				ann.Client.Flush();
				party.Until(() => zoe.State == "a", "the first input");
				uint later = zoe.Client.Info.InputFrame + 10;
				Check.Ok(zoe.Client.SendInputAt(later, Party.Bytes("z")));
				party.Until(() => ann.State == "az" && zoe.State == "az", "the second input");
				Check.Equal(1, ann.Entries.Last(entry => entry.Type == EntryType.Input).Seat);

				ClientInfo info = ann.Client.Info;
				Check.That(info.NextFrame > later, "the input waited for its frame");
				Check.Equal("Live Player 60 1 False",
					$"{info.State} {info.Role} {info.TickHz} {info.Epoch} {info.IsStateRoom}");
				Check.That(info.RoundTrip > TimeSpan.Zero && info.BytesSent > info.DatagramsSent, "figures");
				Check.That(ann.Client.Deadline < Clock.Now + TimeSpan.FromSeconds(5), "a deadline");

				foreach (Guest guest in new[] { zoe, ann }) {
					Check.Ok(guest.Client.ReportResult(Party.Bytes(guest.State)));
					guest.Client.Leave();
					Check.Equal("quit", party.Await(guest, RelayEventType.Closed).Event.Reason.Name());
				}
				Check.Equal(TimeSpan.MaxValue, ann.Client.Deadline);
			}
		}

		[Test]
		public static void PlayWithoutUdp(string ticket)
		{
			using (var party = new Party()) {
				Guest ann = party.Join(ticket);
				Check.Ok(ann.Client.SendInput(Party.Bytes("a")));
				party.Until(() => ann.State == "a", "the input");
				Check.That(ann.Client.Carrier == Carrier.Tcp && ann.Client.Problem == null, "it is on TCP");
			}
		}

		[Test]
		public static void ReplayTheMatch(string path)
		{
			var replay = new Replay(path);
			Check.Equal("m 60 False", $"{replay.Room} {replay.TickHz} {replay.IsComplete}");
			string inputs = "";
			for (uint number = 0; replay.TryNextFrame(out Frame frame); number++) {
				Check.Equal(number, frame.Number);
				foreach (Entry entry in frame)
					if (entry.Type == EntryType.Input)
						inputs += Party.Text(entry.Data);
			}
			Check.Equal("az True False 0", $"{inputs} {replay.IsComplete} {replay.IsDamaged} {replay.FramesMissing}");
			replay.Dispose();
			Check.Throws<ObjectDisposedException>(() => replay.TryNextFrame(out _));

			byte[] whole = File.ReadAllBytes(path);
			File.WriteAllBytes(path + "ü", whole.Take(whole.Length - 3).ToArray());
			using (var cut = new Replay(path + "ü")) {
				while (cut.TryNextFrame(out _)) { }
				Check.That(cut.IsDamaged, "the cut is noticed");
			}
		}

		[Test]
		public static void SnapshotsAndResuming(string annsTicket, string zoesTicket)
		{
			using (var party = new Party()) {
				Guest ann = party.Join(annsTicket);
				party.Await(ann, EntryType.Start);
				// Larger than the buffer that events start with.
				ann.State = new string('s', 3 * Limits.MessageMax);
				ann.Entries.Clear();
				party.Await(ann, EntryType.SnapshotWanted);
				uint wanted = ann.Client.Info.NextFrame;
				party.Until(() => ann.Entries.Exists(entry => entry.Type == EntryType.SnapshotKept && entry.Frame >= wanted),
					"a snapshot");
				Guest zoe = party.Join(zoesTicket);
				Check.That(party.Await(zoe, RelayEventType.Snapshot).Text == ann.State, "the snapshot is whole");
				zoe.Client.Reload();
				party.Await(zoe, RelayEventType.Snapshot);

				RelayEvent last = party.Await(ann, RelayEventType.Frame).Event;
				party.Drop(ann);
				Guest again = party.Join(annsTicket,
					new ClientOptions { Resume = new ResumePoint(last.Frame.Number + 1, last.Fingerprint) });
				Check.Equal(last.Frame.Number + 1, party.Await(again, RelayEventType.Frame).Event.Frame.Number);
			}
		}

		[Test]
		public static void Desync(string annsTicket, string zoesTicket)
		{
			using (var party = new Party()) {
				Guest ann = party.Join(annsTicket), zoe = party.Join(zoesTicket);
				zoe.State = "wrong";
				Entry desync = party.Await(ann, EntryType.Desync);
				Check.That(desync.Tie && desync.Data.Length == 2, "two seats tie");
				Check.Ok(ann.Client.SendLog(desync.Frame, Party.Bytes("ann's log")));
				ann.Client.Leave();
				party.Await(ann, RelayEventType.Closed);
			}
		}
	}
}
