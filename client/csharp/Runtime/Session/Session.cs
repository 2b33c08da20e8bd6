using System;
using System.Runtime.InteropServices;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// Runs a game's simulation for it: it sends one input a tick, predicts, rolls back, and sees to
	/// hashes, snapshots, late joins, forks and desyncs. What the game throws comes out of the call that
	/// ran it, and of every later one.
	/// </summary>
	public sealed unsafe class Session : IDisposable {
		readonly RelayClient client;
		readonly GameCallbacks callbacks;
		readonly EventBuffer stateBuffer = new EventBuffer(0);

		/// <summary>Saves the game, as the state before frame 0.</summary>
		/// <param name="client">
		/// Its events then lack frames, snapshots, forks and previews. Null for Play() and PlayLocal().
		/// </param>
		/// <exception cref="RelayException">A limit is exceeded, or the client has given out a frame.</exception>
		public Session(RelayClient client, IGame game, SessionOptions options = null)
		{
			this.client = client;
			callbacks = new GameCallbacks(this, game);
			CGame native = callbacks.ToNative();
			CSessionOptions settings = (options ?? new SessionOptions()).ToNative();
			if (client != null && client.Handle.IsClosed)
				throw new ObjectDisposedException(nameof(client));
			IntPtr created, connection = client?.Handle.DangerousGetHandle() ?? IntPtr.Zero;
			Status status;
			GameCallbacks outer = callbacks.Enter();
			try {
				status = C.tickrelay_session_new(&created, connection, &native, &settings);
			} finally {
				callbacks.Leave(outer);
			}
			RelayException.ThrowIfFailed(status, "start a session");
			Handle = new SessionHandle(created, client?.Handle);
		}

		internal SessionHandle Handle { get; }

		public SessionInfo Info {
			get {
				var info = new CSessionInfo { Size = (UIntPtr)sizeof(CSessionInfo) };
				C.tickrelay_session_get_info(Handle, &info);
				return new SessionInfo(info);
			}
		}

		/// <summary>After the newest confirmed frame, until it is next read. Empty within a step.</summary>
		public ReadOnlySpan<byte> ConfirmedState {
			get {
				stateBuffer.Reset();
				GameCallbacks outer = callbacks.Enter();
				try {
					return stateBuffer.Add(C.tickrelay_session_confirmed_state(Handle).AsSpan()).Bytes;
				} finally {
					callbacks.Leave(outer);
				}
			}
		}

		/// <summary>
		/// Call it once a drawn frame, in place of the client's Pump(). TooLarge if a state is larger than
		/// StateBytesMax and Invalid if a load fails, for good. TooLarge once if snapshot_kb is too small.
		/// </summary>
		public Status Update()
		{
			Status status;
			client?.Pump();
			GameCallbacks outer = callbacks.Enter();
			try {
				status = C.tickrelay_session_update(Handle, C.tickrelay_now_us());
			} finally {
				callbacks.Leave(outer);
			}
			client?.Pump();
			return status;
		}

		/// <summary>Steps a replay's next frame. A sync test that fails gives OutOfSync, for good.</summary>
		public Status Play(Frame frame)
		{
			ReadOnlySpan<byte> entries = frame.Encoded;
			fixed (byte* start = &MemoryMarshal.GetReference(entries)) {
				var native = new CFrame { Number = frame.Number, Entries = new CBytes(start, entries.Length) };
				GameCallbacks outer = callbacks.Enter();
				try {
					return C.tickrelay_session_play(Handle, &native);
				} finally {
					callbacks.Leave(outer);
				}
			}
		}

		/// <summary>Steps a frame that is made of the game's own inputs for so many seats.</summary>
		public Status PlayLocal(ushort players)
		{
			GameCallbacks outer = callbacks.Enter();
			try {
				return C.tickrelay_session_play_local(Handle, players);
			} finally {
				callbacks.Leave(outer);
			}
		}

		public void Dispose() => Handle.Dispose();
	}
}
