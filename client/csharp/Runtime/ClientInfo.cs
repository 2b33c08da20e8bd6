using System;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>The connection at one moment. All but State are known once joined.</summary>
	public readonly struct ClientInfo {
		readonly CInfo info;

		internal ClientInfo(CInfo info) => this.info = info;

		public ClientState State => info.State;
		public Role Role => info.Role;
		public uint TickHz => info.TickHz;
		/// <summary>The next frame that the game will be given.</summary>
		public uint NextFrame => info.NextFrame;
		/// <summary>The next frame that the relay will seal, as last heard.</summary>
		public uint RelayFrame => info.RelayFrame;
		/// <summary>Of catching up, from 0 to 1.</summary>
		public float Progress => info.Progress;
		public TimeSpan RoundTrip => Clock.FromMicroseconds(info.RttUs);
		public TimeSpan Jitter => Clock.FromMicroseconds(info.JitterUs);
		/// <summary>Recent, from 0 to 1.</summary>
		public float LossUp => info.LossUp;
		/// <summary>Recent, from 0 to 1.</summary>
		public float LossDown => info.LossDown;
		/// <summary>On <see cref="Clock"/>.</summary>
		public TimeSpan NextSeal => Clock.FromMicroseconds(info.NextSealUs);
		/// <summary>The first frame that an input queued now can make.</summary>
		public uint InputFrame => info.InputFrame;
		/// <summary>Frames to add to the game's newest to be safely on time.</summary>
		public uint InputDelay => info.InputDelay;
		/// <summary>Not yet acknowledged.</summary>
		public uint InputsQueued => info.InputsQueued;
		public uint Reconnects => info.Reconnects;
		public ulong DatagramsSent => info.DatagramsSent;
		public ulong DatagramsReceived => info.DatagramsReceived;
		public ulong BytesSent => info.BytesSent;
		public ulong BytesReceived => info.BytesReceived;
		/// <summary>1, and higher each time that the room has moved to another relay.</summary>
		public uint Epoch => info.Epoch;
		/// <summary>Silences that lasted 100 ms longer than the relay's pace explains, and that time in all.</summary>
		public ulong Stalls => info.Stalls;
		public TimeSpan Stalled => Clock.FromMicroseconds(info.StalledUs);
		public bool IsStateRoom => info.StateRoom != 0;
		/// <summary>As of the last Host event.</summary>
		public ushort Host => info.Host;
		/// <summary>Of a state room, as last heard.</summary>
		public uint Tick => info.Tick;
	}
}
