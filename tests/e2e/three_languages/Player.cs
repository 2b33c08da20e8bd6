// The C# player of test_three_languages.py, which describes the game.
using System;
using System.Buffers.Binary;
using System.Threading;
using Tickrelay;

static class Player {
	const int InputsAfterMove = 60;

	sealed class Body {
		public Fixed X, Y;

		public void Push(Fixed turns, Fixed distance)
		{
			X += Fixed.Cos(turns) * distance;
			Y += Fixed.Sin(turns) * distance;
		}

		public void PullToCentre() => Push(Fixed.Atan2(Y, X), Fixed.Sqrt(Fixed.Length(X, Y)) / Fixed.FromInt(-7));
	}

	static readonly Body[] bodies = { new Body(), new Body(), new Body() };
	static RoomRandom random;
	static int sent, sentAfterMove;

	static void Main(string[] words)
	{
		using (var client = new RelayClient(words[0])) {
			do {
				Thread.Sleep(2);
				client.Pump();
			} while (TakeEvents(client));
		}
	}

	// False once the connection has closed.
	static bool TakeEvents(RelayClient client)
	{
		while (client.TryNextEvent(out RelayEvent next)) {
			if (next.Type == RelayEventType.Closed)
				return false;
			if (next.Type == RelayEventType.Frame) {
				Simulate(client, next.Frame);
				SendInput(client);
			}
		}
		return true;
	}

	static void Simulate(RelayClient client, Frame frame)
	{
		foreach (Entry entry in frame) {
			if (entry.Type == EntryType.Start) {
				random = new RoomRandom(entry.Seed);
			} else if (entry.Type == EntryType.Input) {
				int number = BinaryPrimitives.ReadUInt16LittleEndian(entry.Data);
				Console.WriteLine($"input {entry.Seat} {number}");
				bodies[entry.Seat].Push(Fixed.FromRaw(number * 1000), random.Between(Fixed.Zero, Fixed.One));
			}
		}
		var hash = new StateHash();
		foreach (Body body in bodies) {
			body.PullToCentre();
			hash.Add(body.X).Add(body.Y);
		}
		client.ReportHash(frame.Number, hash.Value);
		Console.WriteLine($"frame {frame.Number} {hash.Value}");
	}

	static void SendInput(RelayClient client)
	{
		byte[] input = { (byte)sent, (byte)(sent >> 8) };
		if (sentAfterMove == InputsAfterMove || client.SendInput(input) != Status.Ok)
			return;
		sent++;
		if (client.Info.Epoch > 1 && ++sentAfterMove == InputsAfterMove)
			Console.WriteLine($"sent {sent}");
	}
}
