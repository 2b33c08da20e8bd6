using System;
using System.IO;
using System.Threading;

namespace Tickrelay.Tests {
	static class MisuseTests {
		[Test]
		public static void BadArgumentsNameTheirCause()
		{
			RelayException refusal = Check.Throws<RelayException>(() => new RelayClient("nonsense"));
			Check.Equal(Status.BadTicket, refusal.Status);
			Check.Equal("Cannot join: " + Status.BadTicket.Text(), refusal.Message);
			Check.Equal("ticket", Check.Throws<ArgumentNullException>(() => new RelayClient(null)).ParamName);
			var backwards = new ClientOptions { Playout = TimeSpan.FromSeconds(-1) };
			Check.Equal("Playout", Check.Throws<ArgumentException>(() => new RelayClient("", backwards)).ParamName);
			Check.Equal("Cannot open absent: system error 2", Check.Throws<RelayException>(() => new Replay("absent")).Message);
			Check.Equal(Status.BadReplay, Check.Throws<RelayException>(() => new Replay("README.md")).Status);
			Check.Equal("path", Check.Throws<ArgumentException>(() => new Replay("README.md\0.trr")).ParamName);
		}

		[Test]
		public static void DefaultValuesAreEmpty()
		{
			Check.That(!default(Frame).GetEnumerator().MoveNext(), "no entry");
			Check.Equal(0, default(RelayEvent).Data.Length);
			Check.Equal("", default(Entry).Name);
		}

		[Test]
		public static void StaleFramesAndDisposedClients(string annsTicket, string zoesTicket)
		{
			using (var party = new Party()) {
				Guest ann = party.Join(annsTicket);
				party.Join(zoesTicket);
				RelayEvent stale = party.Await(ann, RelayEventType.Frame).Event;
				Check.Throws<InvalidOperationException>(() => stale.Frame.GetEnumerator().MoveNext());
				Check.Throws<InvalidOperationException>(() => stale.Data.ToArray());

				RelayClient client = ann.Client;
				client.Dispose();
				client.Dispose();
				Check.Throws<ObjectDisposedException>(client.Pump);
				Check.Throws<ObjectDisposedException>(() => client.TryNextEvent(out _));
				Check.Throws<ObjectDisposedException>(() => client.SendInput(new byte[1]));
				Check.Throws<ObjectDisposedException>(() => client.Info.ToString());
				Check.Throws<ObjectDisposedException>(() => client.Messages.Send(0, new byte[1]));
				Check.Throws<ObjectDisposedException>(() => client.Entities.Remove(1));
				Check.Equal("dunes", Party.Text(ann.Entries[0].Data));
			}
		}

		[Test]
		public static void ForgottenClientsAreFreed(string ticket, string unused)
		{
			int before = OpenDescriptors();
			// On a thread that ends, since Mono takes any word on a stack for a reference.
			var forgetter = new Thread(() => {
				for (int i = 0; i < 20; i++)
					new RelayClient(ticket).Pump();
			});
			forgetter.Start();
			forgetter.Join();
			Party.Repeat(() => {
				GC.Collect();
				GC.WaitForPendingFinalizers();
				return OpenDescriptors() <= before;
			}, "the sockets are closed");
		}

		static int OpenDescriptors() => Directory.GetFileSystemEntries("/proc/self/fd").Length;
	}
}
