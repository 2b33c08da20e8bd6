using System;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>Plays a replay file back, as the frames that the match's clients were given.</summary>
	public sealed unsafe class Replay : IDisposable {
		readonly ReplayHandle replay;
		readonly EventBuffer buffer = new EventBuffer();

		/// <exception cref="RelayException">The file cannot be read, or is not a replay.</exception>
		public Replay(string path)
		{
			IntPtr opened;
			fixed (byte* text = Utf8.Terminated(path, nameof(path)))
				RelayException.ThrowIfFailed(C.tickrelay_replay_open(&opened, text), $"open {path}");
			replay = new ReplayHandle(opened);
			Room = Utf8.Read(ReadInfo().Room);
			TickHz = ReadInfo().TickHz;
		}

		public string Room { get; }
		public uint TickHz { get; }
		/// <summary>Among those read so far.</summary>
		public uint FramesMissing => ReadInfo().FramesMissing;
		/// <summary>Reading stopped at a cut or corrupt block.</summary>
		public bool IsDamaged => ReadInfo().Damaged != 0;
		/// <summary>The match's end was reached, with no frame missing.</summary>
		public bool IsComplete => ReadInfo().Complete != 0;

		/// <summary>False at the end. The frame lasts until the next call.</summary>
		public bool TryNextFrame(out Frame frame)
		{
			buffer.Reset();
			var next = default(CFrame);
			bool found = C.tickrelay_replay_next(replay, &next) != 0;
			frame = found ? new Frame(next.Number, buffer.Add(next.Entries.AsSpan())) : default(Frame);
			GC.KeepAlive(replay);
			return found;
		}

		public void Dispose() => replay.Dispose();

		CReplayInfo ReadInfo()
		{
			var info = new CReplayInfo { Size = (UIntPtr)sizeof(CReplayInfo) };
			C.tickrelay_replay_get_info(replay, &info);
			return info;
		}
	}
}
