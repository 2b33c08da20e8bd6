using System;
using System.Linq;

namespace Tickrelay.Tests {
	struct Point {
		public float X, Y;
	}

	static class EntityTests {
		[Test]
		public static void LifeOfAnEntity(string annsTicket, string zoesTicket)
		{
			using (var party = new Party()) {
				Guest ann = party.Join(annsTicket), zoe = party.Join(zoesTicket);
				party.Await(ann, RelayEventType.Schema);
				party.Await(zoe, RelayEventType.Synced);
				Entities mine = ann.Client.Entities, seen = zoe.Client.Entities;
				Check.Equal("position F32 2, hp U8 1, label Bytes 16",
					string.Join(", ", mine.GetSchema().Select(each => $"{each.Name} {each.Type} {each.Length}")));
				Check.Equal(null, mine.FindProperty("mana"));
				Property position = mine.FindProperty("position"), hp = mine.FindProperty("hp");
				Property label = mine.FindProperty("label");

				uint crate = Entities.Id(ann.Client.Seat, 5);
				Check.Equal(Status.NoSuchEntity, mine.Set(crate, hp, (byte)1));
				Check.Ok(mine.Spawn(crate, ann.Client.Seat, EntityFlags.Global));
				Check.Equal(Status.Exists, mine.Spawn(crate, ann.Client.Seat));
				Check.Ok(mine.Set(crate, position, new Point { X = 3, Y = 4 }));
				Check.Ok(mine.SetElements<byte>(crate, label, Party.Bytes("crate")));
				Check.Equal(Status.Invalid, mine.Set(crate, position, 1f));
				Check.Equal("The property hp holds U8, not I32.",
					Check.Throws<ArgumentException>(() => mine.Set(crate, hp, 100)).Message);
				Check.Throws<ArgumentException>(() => mine.Get<float>(crate, position));
				Check.Throws<ArgumentNullException>(() => mine.Get<float>(crate, null));

				Check.Equal(crate, party.Await(zoe, RelayEventType.Enter).Event.Entity);
				var ids = new uint[4];
				Check.That(seen.Count == 1 && seen.List(ids) == 1 && ids[0] == crate, "one entity is listed");
				Check.That(seen.TryGetInfo(crate, out EntityInfo info) && info.Flags == EntityFlags.Global, "flags");
				Check.Equal(4f, seen.Get<Point>(crate, position).Y);
				Check.Equal(2, seen.GetElements<float>(crate, position, new float[1]));
				var text = new byte[label.Length];
				Check.Equal("crate", Party.Text(new ReadOnlySpan<byte>(text, 0, seen.GetElements<byte>(crate, label, text))));
				Check.That(seen.TryInterpolate(crate, out float x, out float y, out float z), "a position");
				Check.Equal("3 4 0", $"{x} {y} {z}");

				Check.Ok(mine.Set(crate, hp, (byte)100));
				RelayEvent change = party.Await(zoe, RelayEventType.Change).Event;
				Check.That(change.Concerns(hp) && !change.Concerns(position), "only hp changed");
				Check.Equal(100, seen.Get<byte>(crate, hp));
				Check.Ok(mine.Set(crate, position, new Point { X = -1 }));
				Check.Equal("out_of_range", party.Await(ann, RelayEventType.Refused).Event.Fault.Name());
				Check.Equal(3f, mine.Get<Point>(crate, position).X);

				Check.Ok(mine.Give(crate, zoe.Client.Seat));
				party.Until(() => seen.TryGetInfo(crate, out info) && info.Owner == zoe.Client.Seat, "the gift");
				Check.Ok(seen.Remove(crate));
				Check.That(party.Await(ann, RelayEventType.Leave).Event.Removed, "removed");
				Check.That(!mine.TryGetInfo(crate, out info) && !mine.TryInterpolate(crate, out x, out y, out z), "gone");
			}
		}

		[Test]
		public static void APhysicsGame(string annsTicket, string zoesTicket)
		{
			using (var party = new Party()) {
				var options = new ClientOptions { TickEvents = true, Direct = true };
				Guest ann = party.Join(annsTicket, options);
				party.Await(ann, RelayEventType.Host);
				Guest zoe = party.Join(zoesTicket, options);
				uint tick = party.Await(zoe, RelayEventType.Tick).Event.Frame.Number;
				Check.Equal(tick + 1, party.Await(zoe, RelayEventType.Tick).Event.Frame.Number);
				Entities host = ann.Client.Entities, guest = zoe.Client.Entities;
				Property name = host.FindProperty("name"), heading = host.FindProperty("heading");

				Check.Ok(host.SpawnKind(1, host.FindKind("cart"), Seats.Host));
				Check.Ok(host.SetString(1, name, "zoë's"));
				party.Await(zoe, RelayEventType.Enter);
				Check.That(guest.TryGetInfo(1, out EntityInfo info) && guest.GetKindName(info.Kind) == "cart", "a cart");
				Check.Equal("zoë's", guest.GetString(1, name));
				Check.Ok(host.Set(1, heading, 7f));
				Check.Ok(host.Jump(1));
				party.Await(zoe, RelayEventType.Change);
				Check.That(guest.TryInterpolate(1, heading, out float drawn), "an angle");
				Check.That(Math.Abs(drawn + 2 * Math.PI - 7) < heading.Step, "a jump, within one turn");
				Check.Throws<ArgumentException>(() => guest.TryInterpolate(1, heading, out int _));

				var command = new byte[2];
				Check.Ok(guest.Take(1));
				Check.Ok(guest.AddCommand(1, Party.Bytes("up")));
				party.Until(() => host.GetCommand(1, 0, command) == 2, "the command");
				Check.Equal("up", Party.Text(command));
				Check.Ok(host.ApplyCommands(1, 1));
				party.Until(() => guest.GetCommand(1, 0, command) < 0, "the host's answer");
				Check.Ok(host.Resign());
				party.Until(() => zoe.Client.Info.Host == zoe.Client.Seat, "the next host");
				Check.Equal(null, zoe.Client.DirectRoundTrip(zoe.Client.Seat));
			}
		}
	}
}
