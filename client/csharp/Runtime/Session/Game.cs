// What a game gives a session, and what it gets.
using System;
using Tickrelay.Native;

namespace Tickrelay {
	public interface IGame {
		/// <summary>1 to Limits.InputMax.</summary>
		int InputBytes { get; }
		/// <summary>1 to Limits.StateMax.</summary>
		int StateBytesMax { get; }

		/// <summary>Gives the state's size. Equal states must give equal bytes.</summary>
		int Save(Span<byte> state);
		/// <summary>False if the bytes are no state. A snapshot's come from other players.</summary>
		bool Load(ReadOnlySpan<byte> state);
		void Step(Step step);
		/// <summary>Fills in the input, which starts as zeros. It is asked once for a frame.</summary>
		void Input(uint frame, ushort seat, Span<byte> input);
		/// <summary>
		/// A frame has become final, and these are all its entries. Also told the entries of a snapshot
		/// that has been loaded. The game's state may be that of a later frame.
		/// </summary>
		void Confirm(Frame frame);
	}

	public readonly struct PlayerInput {
		readonly EventBytes data;

		internal PlayerInput(ushort seat, bool isConfirmed, EventBytes data)
		{
			Seat = seat;
			IsConfirmed = isConfirmed;
			this.data = data;
		}

		public ushort Seat { get; }
		/// <summary>Otherwise it is predicted. A right prediction is not stepped again, so no rule may read this.</summary>
		public bool IsConfirmed { get; }
		/// <summary>The game's InputBytes; zeros at first, and while the player is away.</summary>
		public ReadOnlySpan<byte> Data => data.Bytes;
	}

	/// <summary>It lasts as long as the call of Step().</summary>
	public readonly struct Step {
		readonly Session session;
		readonly PlayerInput[] inputs;
		readonly int count;

		internal Step(Session session, Frame frame, PlayerInput[] inputs, int count)
		{
			this.session = session;
			this.inputs = inputs;
			this.count = count;
			Frame = frame;
		}

		/// <summary>Its only entries are Start, Seat, Joined, Away, Left, Paused, Resumed and End.</summary>
		public Frame Frame { get; }
		/// <summary>One for each who has joined and not left, by seat.</summary>
		public ReadOnlySpan<PlayerInput> Inputs => new ReadOnlySpan<PlayerInput>(inputs, 0, count);

		/// <summary>
		/// Whether to play the sound or effect that the key stands for. False if a step that was rolled
		/// back played it, within 4 frames of this one, and while catching up.
		/// </summary>
		public bool Once(uint key) => C.tickrelay_session_once(session.Handle, key) != 0;
	}

	public sealed class SessionOptions {
		/// <summary>Frames between an input and its step.</summary>
		public uint InputDelay { get; set; }
		/// <summary>Frames beyond the confirmed ones. 0 is plain lockstep.</summary>
		public uint MaxPrediction { get; set; }
		/// <summary>The most that one update confirms. 0 means 64.</summary>
		public uint CatchUpFrames { get; set; }
		/// <summary>Without a client: rolls back at each frame, by up to MaxPrediction, and compares.</summary>
		public bool SyncTest { get; set; }

		internal unsafe CSessionOptions ToNative() => new CSessionOptions {
			Size = (UIntPtr)sizeof(CSessionOptions),
			InputDelay = InputDelay,
			MaxPrediction = MaxPrediction,
			CatchUpFrames = CatchUpFrames,
			SyncTest = SyncTest ? (byte)1 : (byte)0,
		};
	}

	public readonly struct SessionInfo {
		readonly CSessionInfo info;

		internal SessionInfo(CSessionInfo info) => this.info = info;

		/// <summary>That the game's state has.</summary>
		public uint Frames => info.Frames;
		public uint ConfirmedFrames => info.ConfirmedFrames;
		/// <summary>From 0 to 1: how far to draw between the last two states.</summary>
		public float Fraction => info.Fraction;
		public bool HasEnded => info.Ended != 0;
		public ulong Rollbacks => info.Rollbacks;
		public ulong FramesRolledBack => info.FramesRolledBack;
		public uint DeepestRollback => info.DeepestRollback;
		/// <summary>This player's, which missed their frames.</summary>
		public ulong LateInputs => info.LateInputs;
		/// <summary>After desyncs.</summary>
		public uint Reloads => info.Reloads;
		/// <summary>After OutOfSync: the first frame whose state came out otherwise.</summary>
		public uint MismatchFrame => info.MismatchFrame;
		public int MismatchByte => (int)info.MismatchByte;
	}
}
