using System;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;
using Tickrelay.Native;

namespace Tickrelay {
	// The library's socket. On an IPv6-only network, it is told the NAT64 prefix that DNS gives.
	sealed unsafe class UdpPump : IDisposable {
		const string Nat64Name = "ipv4only.arpa";

		readonly SocketHandle socket;
		Task<IPAddress[]> lookup;
		bool lookedUp;

		public UdpPump(ClientHandle client)
		{
			IntPtr opened;
			RelayException.ThrowIfFailed(C.tickrelay_socket_open(&opened, client), "open a socket");
			socket = new SocketHandle(opened, client);
		}

		public int Descriptor => C.tickrelay_socket_descriptor(socket);
		public Carrier Carrier => C.tickrelay_socket_carrier(socket);

		public string Problem {
			get {
				IntPtr text = C.tickrelay_socket_problem(socket);
				return text == IntPtr.Zero ? null : Utf8.Read(text);
			}
		}

		public void Pump()
		{
			C.tickrelay_socket_pump(socket);
			if (lookup == null && !lookedUp && C.tickrelay_socket_needs_nat64(socket) != 0) {
				lookup = Dns.GetHostAddressesAsync(Nat64Name);
				lookedUp = true;
			}
			if (lookup != null && lookup.IsCompleted) {
				// Without an answer, the library goes on with the well-known prefix.
				if (lookup.Exception == null)
					UsePrefixOf(lookup.Result);
				lookup = null;
			}
		}

		public void NetworkMayHaveChanged() => lookedUp = false;

		public void Dispose() => socket.Dispose();

		void UsePrefixOf(IPAddress[] answers)
		{
			foreach (IPAddress answer in answers)
				fixed (byte* ip = answer.GetAddressBytes())
					if (answer.AddressFamily == AddressFamily.InterNetworkV6 &&
					    C.tickrelay_socket_set_nat64(socket, ip) == Status.Ok)
						return;
		}
	}
}
