using System;
using System.Net;
using System.Net.Sockets;

namespace Tickrelay.Tests {
	static class TransportTests {
		sealed class LossyUdp : ITransport {
			public readonly Socket Socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp);
			public RelayAddress Relay;
			int sent;

			public int Receive(byte[] buffer) => Socket.Available > 0 ? Socket.Receive(buffer) : 0;

			public void Send(byte[] buffer, int size, RelayAddress to)
			{
				Relay = to;
				if (++sent % 3 != 0)
					Socket.SendTo(buffer, size, SocketFlags.None, to.ToEndPoint());
			}
		}

		sealed class Scripted : ITransport {
			public Func<int> OnReceive = () => 0;
			public Action OnSend = () => { };

			public int Receive(byte[] buffer) => OnReceive();
			public void Send(byte[] buffer, int size, RelayAddress to) => OnSend();
		}

		[Test]
		public static void PlayAndPing(string annsTicket, string zoesTicket)
		{
			var transport = new LossyUdp();
			using (transport.Socket)
			using (var party = new Party()) {
				Guest ann = party.Join(annsTicket, new ClientOptions { Transport = transport });
				Guest zoe = party.Join(zoesTicket);
				Check.That(ann.Client.SocketDescriptor == null && zoe.Client.SocketDescriptor > 2, "descriptors");
				party.Await(ann, EntryType.Start);
				foreach (char letter in "transport")
					Check.Ok(ann.Client.SendInput(new[] { (byte)letter }));
				party.Until(() => ann.State == "transport" && zoe.State == "transport", "the inputs");
				Check.Equal("127.0.0.1:7700", transport.Relay.ToString());
			}
			using (var udp = new UdpClient { Client = { ReceiveTimeout = 20000 } }) {
				IPEndPoint relay = transport.Relay.ToEndPoint();
				udp.Send(RegionPing.Request(42), Limits.PingBytes, relay);
				Check.That(RegionPing.TryReadAnswer(udp.Receive(ref relay), out ulong token) && token == 42, "a pong");
				Check.That(!RegionPing.TryReadAnswer(RegionPing.Request(42), out token), "a ping is no pong");
			}
		}

		[Test]
		public static void FaultyTransports(string ticket, string unused)
		{
			var transport = new Scripted();
			var options = new ClientOptions { Transport = transport, JoinTimeout = TimeSpan.FromMilliseconds(50) };
			using (var party = new Party()) {
				Guest flooded = party.Add(ticket, options);
				transport.OnReceive = () => Limits.DatagramMax + 1;
				Check.Throws<InvalidOperationException>(flooded.Client.Pump);
				transport.OnReceive = () => 40;
				Check.Equal(Reason.Unreachable, party.Await(flooded, RelayEventType.Closed).Event.Reason);

				Guest disposed = party.Add(ticket, options);
				transport.OnSend = disposed.Client.Dispose;
				Check.Throws<ObjectDisposedException>(disposed.Client.Pump);
			}
		}
	}
}
