namespace Tickrelay.Tests {
	static class Nat64Tests {
		// It runs with no IPv4 route, behind a NAT64 whose prefix only the resolver knows.
		[Test]
		public static void PlaysAfterLookingThePrefixUp(string ticket)
		{
			using (var party = new Party()) {
				Guest ann = party.Join(ticket);
				party.Await(ann, EntryType.Start);
				Check.Ok(ann.Client.SendInput(Party.Bytes("six")));
				party.Until(() => ann.State == "six", "the input");
			}
		}
	}
}
