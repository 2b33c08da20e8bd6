using System;
using System.Runtime.InteropServices;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// A game's connection to a room. Call Pump() each update, then TryNextEvent() until it is false.
	/// Nothing blocks. Use a client from one thread at a time.
	/// </summary>
	public sealed unsafe class RelayClient : IDisposable {
		readonly ClientHandle client;
		readonly LogCallback log;
		readonly UdpPump socket;
		readonly TransportPump transport;
		readonly EventBuffer buffer = new EventBuffer();

		/// <exception cref="RelayException">The ticket is bad, or no socket can be opened.</exception>
		public RelayClient(string ticket, ClientOptions options = null)
		{
			options = options ?? new ClientOptions();
			log = options.Log == null ? null : new LogCallback(options.Log);
			client = Create(ticket, options.ToNative(log));
			if (options.Transport == null)
				socket = OpenSocket(client);
			else
				transport = new TransportPump(client, options.Transport);
			Messages = new Messages(client);
			Entities = new Entities(client);

			CInfo info = ReadInfo();
			Room = Utf8.Read(info.Room);
			Player = Utf8.Read(info.Player);
			Seat = info.Seat;
		}

		/// <summary>Of the native library.</summary>
		public static Version LibraryVersion {
			get {
				int number = (int)C.tickrelay_version();
				return new Version(number / 10000, number / 100 % 100, number % 100);
			}
		}

		public string Room { get; }
		public string Player { get; }
		public ushort Seat { get; }
		public Messages Messages { get; }
		public Entities Entities { get; }
		public ClientInfo Info => new ClientInfo(ReadInfo());

		/// <summary>Of the direct path to a seat. Null while the relay is the only or the faster way.</summary>
		public TimeSpan? DirectRoundTrip(ushort seat)
		{
			uint microseconds = C.tickrelay_direct_rtt_us(client, seat);
			return microseconds == 0 ? (TimeSpan?)null : Clock.FromMicroseconds(microseconds);
		}

		/// <summary>On <see cref="Clock"/>: when to pump again if nothing arrives before.</summary>
		public TimeSpan Deadline => Clock.FromMicroseconds(C.tickrelay_deadline(client));

		/// <summary>To sleep on until Deadline; a pump may replace it. Null with a Transport.</summary>
		public int? SocketDescriptor => socket?.Descriptor;

		/// <summary>Null with a Transport.</summary>
		public Carrier? Carrier => socket?.Carrier;

		/// <summary>For people: why the relay is not heard, as after Unreachable. Null while it is.</summary>
		public string Problem => socket?.Problem;

		internal ClientHandle Handle => client;

		/// <summary>Receives what has arrived and sends what is due.</summary>
		public void Pump()
		{
			if (transport == null)
				socket.Pump();
			else
				transport.Pump();
		}

		/// <summary>False if there is none. Either way, the last event's bytes are gone.</summary>
		public bool TryNextEvent(out RelayEvent next)
		{
			buffer.Reset();
			var source = new CEvent { Size = (UIntPtr)sizeof(CEvent) };
			bool found = C.tickrelay_next_event(client, &source) != 0;
			next = found ? new RelayEvent(source, buffer) : default(RelayEvent);
			GC.KeepAlive(client);
			if (next.Type == RelayEventType.Reconnecting)
				socket?.NetworkMayHaveChanged();
			return found;
		}

		/// <summary>With ManualReady: the game has loaded.</summary>
		public void Ready() => C.tickrelay_ready(client);

		/// <summary>Read it at a steady pace, as once a drawn frame.</summary>
		public FrameClock ReadClock()
		{
			var clock = new CClock { Size = (UIntPtr)sizeof(CClock) };
			C.tickrelay_read_clock(client, C.tickrelay_now_us(), &clock);
			return new FrameClock(clock);
		}

		/// <summary>Queues an input for the first frame that it can make. It appears once, in order.</summary>
		public Status SendInput(ReadOnlySpan<byte> input)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(input))
				return C.tickrelay_send_input(client, bytes, (UIntPtr)input.Length);
		}

		/// <summary>The same, for this frame and no earlier one. See ClientInfo.InputFrame.</summary>
		public Status SendInputAt(uint frame, ReadOnlySpan<byte> input)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(input))
				return C.tickrelay_send_input_at(client, frame, bytes, (UIntPtr)input.Length);
		}

		/// <summary>Sends inputs at the next pump, rather than just in time for the tick.</summary>
		public void Flush() => C.tickrelay_flush(client);

		/// <summary>The game's state after the frame. Call it for every frame.</summary>
		public Status ReportHash(uint frame, ulong hash) => C.tickrelay_report_hash(client, frame, hash);

		/// <summary>The state after the frame. Clients that agree must give identical bytes.</summary>
		public Status OfferSnapshot(uint frame, ReadOnlySpan<byte> state)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(state))
				return C.tickrelay_offer_snapshot(client, frame, bytes, (UIntPtr)state.Length);
		}

		/// <summary>Whatever explains the desync at the frame. It is stored beside the replay.</summary>
		public Status SendLog(uint frame, ReadOnlySpan<byte> log)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(log))
				return C.tickrelay_send_log(client, frame, bytes, (UIntPtr)log.Length);
		}

		/// <summary>The outcome, for the closing event; up to a second after the End entry.</summary>
		public Status ReportResult(ReadOnlySpan<byte> result)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(result))
				return C.tickrelay_report_result(client, bytes, (UIntPtr)result.Length);
		}

		/// <summary>Becomes an event for the matchmaker. It kicks nobody.</summary>
		public Status ReportPlayer(ushort seat, ReadOnlySpan<byte> text)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(text))
				return C.tickrelay_report_player(client, seat, bytes, (UIntPtr)text.Length);
		}

		/// <summary>Drops undelivered frames, and starts from the newest snapshot or frame 0.</summary>
		public void Reload() => C.tickrelay_reload(client);

		/// <summary>Gives the seat up once all that is queued has arrived. Pump until Closed.</summary>
		public void Leave() => C.tickrelay_leave(client);

		/// <summary>Says nothing to the relay, so the seat can be resumed. See Leave().</summary>
		public void Dispose()
		{
			socket?.Dispose();
			client.Dispose();
		}

		CInfo ReadInfo()
		{
			var info = new CInfo { Size = (UIntPtr)sizeof(CInfo) };
			C.tickrelay_get_info(client, &info);
			return info;
		}

		static ClientHandle Create(string ticket, COptions options)
		{
			IntPtr created;
			fixed (byte* text = Utf8.Terminated(ticket, nameof(ticket)))
				RelayException.ThrowIfFailed(C.tickrelay_new(&created, text, &options), "join");
			return new ClientHandle(created);
		}

		static UdpPump OpenSocket(ClientHandle client)
		{
			try {
				return new UdpPump(client);
			} catch {
				client.Dispose();
				throw;
			}
		}
	}
}
