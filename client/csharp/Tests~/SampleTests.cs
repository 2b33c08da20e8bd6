using System.Linq;
using System.Reflection;
using Tickrelay.Samples;
using UnityEngine;

namespace Tickrelay.Tests {
	static class SampleTests {
		[Test]
		public static void BothSeeBothCubesMove(string annsTicket, string zoesTicket)
		{
			LockstepCubes[] games = { new LockstepCubes { Ticket = annsTicket }, new LockstepCubes { Ticket = zoesTicket } };
			Call(games, "Start");
			Party.Repeat(() => {
				Call(games, "Update");
				return GameObject.Scene.Count(cube => cube.activeSelf && cube.transform.position.x > 2) == 4;
			}, "four cubes moved right");
			Check.That(GameObject.Scene.All(cube => cube.transform.position.y == 0), "none moved up");
			Check.That(Debug.Lines.Count(line => line.StartsWith("joined in epoch 1")) >= 2, "the joins are logged");
			Call(games, "OnDestroy");
		}

		static void Call(LockstepCubes[] games, string message)
		{
			foreach (LockstepCubes game in games)
				typeof(LockstepCubes).GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance).Invoke(game, null);
		}
	}
}
