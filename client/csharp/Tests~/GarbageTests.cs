using System;
using System.Collections.Generic;
using System.Linq;

namespace Tickrelay.Tests {
	// Real clients play in a lockstep room and a state room, while their thread's allocations are counted.
	sealed class GarbageTests {
		const int Wanted = 3000, EntitiesEach = 4;

		readonly byte[] payload = new byte[32];
		readonly uint[] ids = new uint[64];
		readonly Dictionary<RelayClient, Property> positions = new Dictionary<RelayClient, Property>();
		int frames, inputs, messages, changes, moves;

		[Test]
		public static void NoneWhilePlaying(string lockstepTickets, string stateTickets)
		{
			var game = new GarbageTests();
			RelayClient[] clients =
				$"{lockstepTickets} {stateTickets}".Split(' ').Select(ticket => new RelayClient(ticket)).ToArray();
			Func<int, Func<bool>> playTo = count => () => game.Play(clients) >= count;
			Func<bool> warmUp = playTo(100), play = playTo(Wanted);
			Party.Repeat(() => warmUp() && game.positions.Count == stateTickets.Split(' ').Length, "the warm-up");
			game.frames = game.inputs = game.messages = game.changes = 0;

			long before = GC.GetAllocatedBytesForCurrentThread();
			Party.Repeat(play, "enough play");
			long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
			Console.WriteLine($"{allocated} bytes in {game.frames} frames, {game.inputs} inputs, " +
				$"{game.messages} messages and {game.changes} entity changes");
			Check.Equal(0, allocated);
		}

		[Test]
		public static void TheCounterSeesOneSmallObject()
		{
			long before = GC.GetAllocatedBytesForCurrentThread();
			GC.KeepAlive(new byte[1]);
			Check.That(GC.GetAllocatedBytesForCurrentThread() > before, "it counts");
		}

		// Gives the least of the counts.
		int Play(RelayClient[] clients)
		{
			foreach (RelayClient client in clients) {
				client.Pump();
				while (client.TryNextEvent(out RelayEvent next))
					Handle(client, next);
				if (positions.TryGetValue(client, out Property position))
					Move(client, position);
			}
			return Math.Min(Math.Min(frames, inputs), Math.Min(messages, changes));
		}

		void Handle(RelayClient client, RelayEvent next)
		{
			switch (next.Type) {
			case RelayEventType.Frame:
				if (!client.Info.IsStateRoom)
					Simulate(client, next.Frame);
				break;
			case RelayEventType.Message:
				next.Data.CopyTo(payload);
				messages++;
				break;
			case RelayEventType.Schema:
				positions[client] = client.Entities.FindProperty("position");
				for (ushort number = 0; number < EntitiesEach; number++)
					Check.Ok(client.Entities.Spawn(Entities.Id(client.Seat, number), client.Seat));
				break;
			case RelayEventType.Change:
				Check.That(client.Entities.Get<Point>(next.Entity, positions[client]).X > 0, "a value");
				Check.That(client.Entities.TryInterpolate(next.Entity, out _, out _, out _), "a position");
				Check.That(client.Entities.TryGetInfo(next.Entity, out _) && client.Entities.List(ids) > 0, "info");
				changes++;
				break;
			}
		}

		void Simulate(RelayClient client, Frame frame)
		{
			frames++;
			foreach (Entry entry in frame) {
				if (entry.Type == EntryType.Input && entry.Data.Length == payload.Length)
					inputs++;
				if (entry.Type == EntryType.SnapshotWanted)
					Check.Ok(client.OfferSnapshot(frame.Number, payload));
			}
			client.ReportHash(frame.Number, frame.Number);
			client.SendInput(payload);
			client.Messages.SendTo(client.Seat, 1, payload);
		}

		void Move(RelayClient client, Property position)
		{
			var point = new Point { X = 1 + ++moves % 997 };
			for (ushort number = 0; number < EntitiesEach; number++)
				Check.Ok(client.Entities.Set(Entities.Id(client.Seat, number), position, point));
		}
	}
}
