using System;
using Tickrelay.Native;

namespace Tickrelay {
	public sealed class ClientOptions {
		/// <summary>Without one, the client starts from the newest snapshot, or from frame 0.</summary>
		public ResumePoint? Resume { get; set; }
		/// <summary>Holds live frames back this long and releases them evenly.</summary>
		public TimeSpan Playout { get; set; }
		/// <summary>How long the first join may take. Zero means 10 seconds.</summary>
		public TimeSpan JoinTimeout { get; set; }
		/// <summary>The game loads after joining: it gets Roster events, and no frame until Ready().</summary>
		public bool ManualReady { get; set; }
		/// <summary>In a state room, give a Tick event for each tick.</summary>
		public bool TickEvents { get; set; }
		/// <summary>In a room with `direct`, find direct paths. The other players learn this one's address.</summary>
		public bool Direct { get; set; }
		/// <summary>Without one, the client opens a UDP socket. The client never disposes it.</summary>
		public ITransport Transport { get; set; }
		/// <summary>Told of joins, stalls and the end, as by Debug.Log. What it throws is ignored.</summary>
		public Action<string> Log { get; set; }

		internal unsafe COptions ToNative(LogCallback log) => new COptions {
			Log = log == null ? IntPtr.Zero : LogCallback.Function,
			LogContext = log == null ? IntPtr.Zero : log.Context,
			Size = (UIntPtr)sizeof(COptions),
			Resume = Resume.HasValue ? (byte)1 : (byte)0,
			FromFrame = Resume.GetValueOrDefault().NextFrame,
			FromFingerprint = Resume.GetValueOrDefault().Fingerprint,
			ManualReady = ManualReady ? (byte)1 : (byte)0,
			TickEvents = TickEvents ? (byte)1 : (byte)0,
			Direct = Direct ? (byte)1 : (byte)0,
			PlayoutMs = Milliseconds(Playout, nameof(Playout)),
			JoinTimeoutMs = Milliseconds(JoinTimeout, nameof(JoinTimeout)),
		};

		static uint Milliseconds(TimeSpan time, string option)
		{
			if (time < TimeSpan.Zero || time.TotalMilliseconds > uint.MaxValue)
				throw new ArgumentOutOfRangeException(option, "It must be from 0 to 49 days.");
			return (uint)Math.Ceiling(time.TotalMilliseconds);
		}
	}

	/// <summary>Where a game that kept its state goes on. If that frame is gone, a snapshot comes.</summary>
	public readonly struct ResumePoint {
		/// <param name="nextFrame">The first frame that is wanted.</param>
		/// <param name="fingerprint">That of the event before it.</param>
		public ResumePoint(uint nextFrame, ulong fingerprint)
		{
			NextFrame = nextFrame;
			Fingerprint = fingerprint;
		}

		public uint NextFrame { get; }
		public ulong Fingerprint { get; }
	}
}
