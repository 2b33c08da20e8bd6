namespace Tickrelay.Tests {
	static class MessageTests {
		const byte Chat = 1, HeldKind = 3;

		[Test]
		public static void ChannelsAndVerdicts(string annsTicket, string zoesTicket, string authoritysTicket)
		{
			using (var party = new Party()) {
				Guest ann = party.Add(annsTicket);
				Messages messages = ann.Client.Messages;
				Check.Equal(Status.NotJoined, messages.Send(Chat, Party.Bytes("early")));
				party.Await(ann, RelayEventType.Joined);
				Guest zoe = party.Join(zoesTicket), authority = party.Join(authoritysTicket);

				string largest = new string('x', Limits.MessageMax);
				Check.Equal(Status.TooLarge, messages.Send(Chat, Party.Bytes(largest), Channel.Latest));
				Check.Ok(messages.SendTo(1, Chat, Party.Bytes(largest), Channel.Unordered, atOnce: true));
				Check.Equal($"0 Unordered 1 {largest}", Next(party, zoe));
				Check.Ok(messages.SendTo(new ushort[] { 0, 1 }, 200, new byte[0]));
				Check.Equal("0 Ordered 200 ", Next(party, ann));
				Check.Equal("0 Ordered 200 ", Next(party, zoe));
				Check.Ok(zoe.Client.Messages.Send(Chat, Party.Bytes("here"), Channel.Latest, Audience.Authority));
				Check.Equal("1 Latest 1 here", Next(party, authority));

				foreach (string text in new[] { "cheat", "fair" }) {
					Check.Ok(messages.Send(HeldKind, Party.Bytes(text)));
					Guest.Kept held = party.Await(authority, RelayEventType.Message);
					Check.Ok(authority.Client.Messages.Judge(held.Event.Held, held.Text == "fair"));
				}
				Check.Equal("0 Ordered 3 fair", Next(party, zoe));

				Check.Ok(zoe.Client.ReportPlayer(0, Party.Bytes("cheats")));
				zoe.Client.Leave();
				party.Await(zoe, RelayEventType.Closed);
			}
		}

		static string Next(Party party, Guest guest)
		{
			Guest.Kept message = party.Await(guest, RelayEventType.Message);
			return $"{message.Event.Seat} {message.Event.Channel} {message.Event.Kind} {message.Text}";
		}
	}
}
