// The C# player of test_three_languages.py's sessions.
using System;
using System.Buffers.Binary;
using System.Threading;
using Tickrelay;

sealed class SessionPlayer : IGame {
	Session session;
	uint state;

	public int InputBytes => 1;
	public int StateBytesMax => sizeof(uint);

	public int Save(Span<byte> bytes)
	{
		BinaryPrimitives.WriteUInt32LittleEndian(bytes, state);
		return sizeof(uint);
	}

	public bool Load(ReadOnlySpan<byte> bytes) => BinaryPrimitives.TryReadUInt32LittleEndian(bytes, out state);

	public void Step(Step step)
	{
		foreach (Entry entry in step.Frame)
			state += entry.Type == EntryType.Joined ? 1000u + entry.Seat : 0;
		foreach (PlayerInput input in step.Inputs)
			state = state * 31 + input.Seat + input.Data.ToArray()[0];
	}

	public void Input(uint frame, ushort seat, Span<byte> input) => input[0] = (byte)(frame / (3u + seat));

	public void Confirm(Frame frame) =>
		Console.WriteLine($"frame {frame.Number} {BinaryPrimitives.ReadUInt32LittleEndian(session.ConfirmedState)}");

	static void Main(string[] words)
	{
		var game = new SessionPlayer();
		using (var client = new RelayClient(words[0], new ClientOptions { ManualReady = true }))
		using (game.session = new Session(client, game, new SessionOptions { MaxPrediction = 8, InputDelay = 1 })) {
			while (TakeEvents(client) && game.session.Update() == Status.Ok)
				Thread.Sleep(8);
			Console.WriteLine($"rollbacks {game.session.Info.Rollbacks}");
		}
	}

	static bool TakeEvents(RelayClient client)
	{
		while (client.TryNextEvent(out RelayEvent next)) {
			if (next.Type == RelayEventType.Closed)
				return false;
			if (next.Type != RelayEventType.Roster)
				continue;
			byte[] presences = next.Data.Slice(0, 3).ToArray();
			Console.WriteLine($"roster {string.Join(" ", presences)}");
			if (Array.IndexOf(presences, (byte)Presence.Absent) < 0)
				client.Ready();
		}
		return true;
	}
}
