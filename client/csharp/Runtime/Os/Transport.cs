using System;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// Carries a client's datagrams in place of its UDP socket. It may lose, repeat and reorder them,
	/// and must not block. Only RelayClient.Pump() calls it.
	/// </summary>
	public interface ITransport {
		/// <summary>Copies the next datagram that has arrived, and gives its size, or 0.</summary>
		int Receive(byte[] buffer);

		/// <summary>The buffer is reused once this returns.</summary>
		void Send(byte[] buffer, int size, RelayAddress to);
	}

	sealed unsafe class TransportPump {
		// So that a flood can't keep the game inside a pump.
		const int ReceivesPerPumpMax = 1024;

		readonly ClientHandle client;
		readonly ITransport transport;
		readonly byte[] buffer = new byte[Limits.DatagramMax];

		public TransportPump(ClientHandle client, ITransport transport)
		{
			this.client = client;
			this.transport = transport;
		}

		public void Pump()
		{
			if (client.IsClosed)
				throw new ObjectDisposedException("RelayClient");
			ReceiveAll();
			SendAll();
		}

		void ReceiveAll()
		{
			for (int count = 0; count < ReceivesPerPumpMax; count++) {
				int size = transport.Receive(buffer);
				if (size == 0)
					return;
				if (size < 0 || size > buffer.Length)
					throw new InvalidOperationException(
						$"ITransport.Receive() gave {size} for a buffer of {buffer.Length} bytes.");
				fixed (byte* datagram = buffer)
					C.tickrelay_receive(client, datagram, (UIntPtr)size, C.tickrelay_now_us());
			}
		}

		void SendAll()
		{
			ulong nowUs = C.tickrelay_now_us();
			CAddress to;
			fixed (byte* datagram = buffer)
				for (int size; (size = (int)C.tickrelay_transmit(client, datagram, &to, nowUs)) > 0;)
					transport.Send(buffer, size, new RelayAddress(&to));
		}
	}
}
