using System;
using System.Linq;

namespace Tickrelay.Tests {
	// Its state is the sum of all inputs.
	sealed class SumGame : IGame {
		public byte Sum, Unsaved;
		public int Sounds, Confirmed;
		public uint LeaksAt = uint.MaxValue, ThrowsAt = uint.MaxValue;

		public int InputBytes => 1;
		public int StateBytesMax => 2;

		public int Save(Span<byte> state)
		{
			state[0] = 9;
			state[1] = Sum;
			return 2;
		}

		public bool Load(ReadOnlySpan<byte> state)
		{
			Sum = state.Slice(1).First();
			return true;
		}

		public void Step(Step step)
		{
			foreach (PlayerInput input in step.Inputs)
				Sum += input.Data.First();
			Sounds += step.Once(1) ? 1 : 0;
			if (step.Frame.Number == LeaksAt)
				Sum += Unsaved++;
			if (step.Frame.Number == ThrowsAt)
				throw new DivideByZeroException();
		}

		public void Input(uint frame, ushort seat, Span<byte> input) => input[0] = (byte)(frame / 3 + seat);
		public void Confirm(Frame frame) => Confirmed++;
	}

	static class SessionTests {
		static readonly SessionOptions SyncTest = new SessionOptions { SyncTest = true, MaxPrediction = 6 };

		// Mono's compiler cannot index a ReadOnlySpan.
		public static byte First(this ReadOnlySpan<byte> bytes) =>
			System.Runtime.InteropServices.MemoryMarshal.GetReference(bytes);

		static Status Play40(Session session) => Enumerable.Range(0, 40).Select(_ => session.PlayLocal(2)).ToList().Last();

		[Test]
		public static void ASoundGamePassesTheSyncTest()
		{
			var game = new SumGame();
			using (var session = new Session(null, game, SyncTest)) {
				Check.Ok(Play40(session));
				Check.Equal("40 6 40 40",
					$"{session.Info.Rollbacks} {session.Info.DeepestRollback} {game.Sounds} {game.Confirmed}");
				Check.Equal(game.Sum, session.ConfirmedState.ToArray()[1]);
			}
		}

		[Test]
		public static void UnsavedStateIsFound()
		{
			using (var session = new Session(null, new SumGame { LeaksAt = 17 }, SyncTest)) {
				Check.Equal(Status.OutOfSync, Play40(session));
				Check.Equal("17 1", $"{session.Info.MismatchFrame} {session.Info.MismatchByte}");
			}
		}

		[Test]
		public static void WhatTheGameThrowsComesOutForGood()
		{
			using (var session = new Session(null, new SumGame { ThrowsAt = 5 })) {
				Check.Throws<DivideByZeroException>(() => Play40(session));
				Check.Throws<DivideByZeroException>(() => session.PlayLocal(2));
			}
			Check.Throws<RelayException>(() => new Session(null, new SumGame(), new SessionOptions { MaxPrediction = 65 }));
		}

		[Test]
		public static void RollingBackAllocatesNothing(string annsTicket, string zoesTicket)
		{
			var options = new SessionOptions { MaxPrediction = 12 };
			using (RelayClient ann = new RelayClient(annsTicket), zoe = new RelayClient(zoesTicket))
			using (Session anns = new Session(ann, new SumGame(), options), zoes = new Session(zoe, new SumGame(), options)) {
				Func<uint, Func<bool>> playTo = frames => () => {
					Check.Ok(anns.Update());
					Check.Ok(zoes.Update());
					while (ann.TryNextEvent(out _) || zoe.TryNextEvent(out _)) { }
					return anns.ConfirmedState.Length == 2 && anns.Info.ConfirmedFrames >= frames;
				};
				Func<bool> warmUp = playTo(60), play = playTo(240);
				Party.Repeat(warmUp, "the warm-up");
				ulong rollbacks = anns.Info.Rollbacks;
				long before = GC.GetAllocatedBytesForCurrentThread();
				Party.Repeat(play, "enough play");
				Check.Equal(0, GC.GetAllocatedBytesForCurrentThread() - before);
				Check.That(anns.Info.Rollbacks > rollbacks, "it rolled back");
				FrameClock clock = ann.ReadClock();
				Check.That(clock.InputFrame >= clock.Frame || !clock.IsRunning, "inputs lead the relay");
			}
		}

		[Test]
		public static void AReplayDrivesTheSyncTest(string path)
		{
			var game = new SumGame();
			using (var replay = new Replay(path))
			using (var session = new Session(null, game, SyncTest)) {
				while (replay.TryNextFrame(out Frame frame))
					Check.Ok(session.Play(frame));
				Check.That(session.Info.HasEnded && game.Confirmed >= 240, "the whole match");
			}
		}
	}
}
