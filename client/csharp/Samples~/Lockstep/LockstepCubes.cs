using System;
using System.Runtime.InteropServices;
using UnityEngine;
#if ENABLE_INPUT_SYSTEM
using UnityEngine.InputSystem;
#endif

namespace Tickrelay.Samples {
	/// <summary>A cube for each player, moved by the arrow keys. Put it on an empty object.</summary>
	public sealed class LockstepCubes : MonoBehaviour {
		const int SeatsMax = 64;
		static readonly Fixed Step = Fixed.One / Fixed.FromInt(8);

		[Tooltip("From your matchmaker")]
		public string Ticket = "";

		// The whole simulation. It has no padding, so its bytes are its snapshot.
		struct Player {
			public int Present;
			public Fixed X, Y;
		}

		readonly Player[] players = new Player[SeatsMax];
		readonly GameObject[] cubes = new GameObject[SeatsMax];
		readonly StateHash hash = new StateHash();
		readonly byte[] input = new byte[2];
		RelayClient client;

		Span<byte> State => MemoryMarshal.AsBytes(new Span<Player>(players));

		void Start()
		{
			Application.runInBackground = true;
			client = new RelayClient(Ticket, new ClientOptions { Log = Debug.Log });
		}

		void Update()
		{
			if (client == null)
				return;
			client.Pump();
			bool ticked = false;
			while (client.TryNextEvent(out RelayEvent next)) {
				Handle(next);
				ticked |= next.Type == RelayEventType.Frame;
			}
			if (ticked && client.Info.State == ClientState.Live) {
				ReadKeys(out float x, out float y);
				input[0] = (byte)(x + 1);
				input[1] = (byte)(y + 1);
				client.SendInput(input);
			}
			Draw();
		}

		void OnDestroy() => client?.Dispose();

		// With only the new Input System, as in Unity 6's templates, the old calls throw.
		static void ReadKeys(out float x, out float y)
		{
#if ENABLE_INPUT_SYSTEM
			Keyboard keys = Keyboard.current;
			x = keys == null ? 0 : keys.rightArrowKey.ReadValue() - keys.leftArrowKey.ReadValue();
			y = keys == null ? 0 : keys.upArrowKey.ReadValue() - keys.downArrowKey.ReadValue();
#else
			x = Input.GetAxisRaw("Horizontal");
			y = Input.GetAxisRaw("Vertical");
#endif
		}

		void Handle(RelayEvent next)
		{
			switch (next.Type) {
			case RelayEventType.Frame:
				Simulate(next.Frame);
				break;
			case RelayEventType.Snapshot:
				if (next.Data.Length == State.Length)
					next.Data.CopyTo(State);
				break;
			case RelayEventType.Forked:
				State.Clear();
				break;
			}
		}

		void Simulate(Frame frame)
		{
			bool snapshotWanted = false;
			foreach (Entry entry in frame) {
				if (entry.Type == EntryType.SnapshotWanted)
					snapshotWanted = true;
				else if (entry.Seat < SeatsMax)
					Apply(entry, ref players[entry.Seat]);
			}
			client.ReportHash(frame.Number, hash.Reset().Add(State).Value);
			if (snapshotWanted)
				client.OfferSnapshot(frame.Number, State);
		}

		static void Apply(Entry entry, ref Player player)
		{
			if (entry.Type == EntryType.Joined) {
				player.Present = 1;
			} else if (entry.Type == EntryType.Left) {
				player = default(Player);
			} else if (entry.Type == EntryType.Input && entry.Data.Length == 2) {
				player.X += Stride(MemoryMarshal.Read<byte>(entry.Data));
				player.Y += Stride(MemoryMarshal.Read<byte>(entry.Data.Slice(1)));
			}
		}

		// Another player's input may hold anything.
		static Fixed Stride(byte axis) => Step * Fixed.FromInt(Math.Sign(axis - 1));

		void Draw()
		{
			for (int seat = 0; seat < SeatsMax; seat++) {
				Player player = players[seat];
				if (cubes[seat] == null && player.Present != 0)
					cubes[seat] = GameObject.CreatePrimitive(PrimitiveType.Cube);
				if (cubes[seat] == null)
					continue;
				cubes[seat].SetActive(player.Present != 0);
				cubes[seat].transform.position = new Vector3((float)player.X.ToDouble(), (float)player.Y.ToDouble(), 0);
			}
		}
	}
}
