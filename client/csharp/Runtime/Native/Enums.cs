// The enumerations and constants of tickrelay.h.
using System;
using Tickrelay.Native;

namespace Tickrelay {
	public static class Limits {
		public const int DatagramMax = 1200;
		public const int InputMax = 1024;
		public const int ResultMax = 256;
		public const int LogMax = 256 * 1024;
		public const int SeedBytes = 16;
		public const int MessageMax = 64 * 1024;
		public const int LatestMax = 1024;
		public const int PingBytes = 32;
		public const int PredictionMax = 64;
		public const int InputDelayMax = 64;
		public const int StateMax = 64 * 1024 * 1024;
	}

	public static class Seats {
		public const ushort None = 0xffff;
		/// <summary>The owner of entities that pass from host to host.</summary>
		public const ushort Host = 0xfffe;
	}

	public enum Status {
		Ok,
		/// <summary>The queue is full and nothing was taken: try again after a pump.</summary>
		Full,
		TooLarge,
		TooFarAhead,
		/// <summary>Not yet, or no longer.</summary>
		NotJoined,
		/// <summary>By the seat's role or the room's settings.</summary>
		NotAllowed,
		BadTicket,
		/// <summary>A ticket or replay from a later release.</summary>
		TooNew,
		BadReplay,
		NoMemory,
		SystemError,
		/// <summary>No such channel, seat or property, or a malformed value.</summary>
		Invalid,
		NoSuchEntity,
		Exists,
		/// <summary>Replays, in a library that was built without zstd.</summary>
		Unsupported,
		/// <summary>A sync test has failed.</summary>
		OutOfSync,
	}

	public enum Role { Player, Spectator, Authority }

	public enum ClientState { Joining, CatchingUp, Live, Reconnecting, Closed }

	/// <summary>Why a seat was given up, a connection closed or a room ended.</summary>
	public enum Reason {
		None,
		Quit,
		TimedOut,
		Kicked,
		Replaced,
		TicketExpired,
		TicketRevoked,
		NoSuchRoom,
		HistoryGone,
		NoSuchFrame,
		Closed,
		EveryoneLeft,
		NobodyJoined,
		TimeLimit,
		Unreachable,
		Shutdown,
		TooSlow,
		VersionMismatch,
		Finished,
	}

	/// <summary>Each names the members of <see cref="Entry"/> that it fills.</summary>
	public enum EntryType {
		/// <summary>Seat, Sequence, Data.</summary>
		Input,
		/// <summary>First in frame 0: Seed, Data (the room's metadata).</summary>
		Start,
		/// <summary>A seat was given out: Seat, Role, Name, Data (its metadata).</summary>
		Seat,
		/// <summary>Seat: for the first time, or back from away.</summary>
		Joined,
		/// <summary>Seat: silent, and may come back.</summary>
		Away,
		/// <summary>Seat, Reason: for good.</summary>
		Left,
		/// <summary>Seat, Sequence: late, in a room that drops late inputs.</summary>
		InputDropped,
		/// <summary>No frame follows until one that has Resumed.</summary>
		Paused,
		Resumed,
		/// <summary>Reason: this is the last frame.</summary>
		End,
		/// <summary>After simulating this frame, call OfferSnapshot().</summary>
		SnapshotWanted,
		/// <summary>Seat, Frame: the library uploads it if that is us.</summary>
		SnapshotDonor,
		/// <summary>Frame: Reload() now starts from there.</summary>
		SnapshotKept,
		/// <summary>Frame, Tie, Data (the odd seats, a byte each). Call SendLog().</summary>
		Desync,
	}

	/// <summary>Each names the members of <see cref="RelayEvent"/> that it fills.</summary>
	public enum RelayEventType {
		/// <summary>Also after Reconnecting.</summary>
		Joined,
		/// <summary>Frame, Fingerprint.</summary>
		Frame,
		/// <summary>Replace the game's state with Data. Frame's entries describe the room then.</summary>
		Snapshot,
		/// <summary>Frame.Number is held for the seats in Data, a byte each.</summary>
		Waiting,
		/// <summary>The relay is silent; inputs are kept.</summary>
		Reconnecting,
		/// <summary>Reason. Always the last event.</summary>
		Closed,
		/// <summary>The match went on without frames that we were given: throw its state away.</summary>
		Forked,
		/// <summary>Seat (the sender), Channel, Kind, Data, Held.</summary>
		Message,
		/// <summary>Reliable messages to or from this client may be missing.</summary>
		MessagesLost,
		/// <summary>Once: properties can be looked up, and entities spawned.</summary>
		Schema,
		/// <summary>Entity has come into sight, with all its values.</summary>
		Enter,
		/// <summary>Entity, Properties (none for a new owner or flags).</summary>
		Change,
		/// <summary>Entity, Removed (or else only out of sight).</summary>
		Leave,
		/// <summary>All that was in sight at a join or change of host is here.</summary>
		Synced,
		/// <summary>Entity, Fault, Properties. The entity is back at the relay's values.</summary>
		Refused,
		/// <summary>Seat, or Seats.None. A new host is told once it holds all the state.</summary>
		Host,
		/// <summary>The relay crashed and its successor is empty. Our entities are spawned again.</summary>
		Emptied,
		/// <summary>Seat, Frame.Number, Data: an input that is not sealed yet.</summary>
		Preview,
		/// <summary>With ManualReady. Frame has the Start and Seat entries, and Data each seat's Presence.</summary>
		Roster,
		/// <summary>With TickEvents, in a state room: Frame.Number is the tick. Step the simulation once.</summary>
		Tick,
	}

	public enum Carrier {
		Udp,
		/// <summary>Through a gateway, while UDP does not get through.</summary>
		Tcp,
	}

	public enum Presence {
		/// <summary>It has not joined yet.</summary>
		Absent,
		Loading,
		Ready,
		Away,
		Gone,
	}

	/// <summary>Channels never wait for each other.</summary>
	public enum Channel {
		/// <summary>Once each, in the order in which their sender sent them.</summary>
		Ordered,
		/// <summary>Once each, as soon as they are whole.</summary>
		Unordered,
		/// <summary>May be lost; never after a newer one of the same sender and kind.</summary>
		Latest,
	}

	public enum Audience {
		/// <summary>But the sender.</summary>
		Everyone,
		/// <summary>What Messages.SendTo() uses.</summary>
		Seats,
		Host,
		Authority,
		/// <summary>Those who see the sender's avatar.</summary>
		Nearby,
	}

	/// <summary>Why the relay refused a change to an entity.</summary>
	public enum Fault {
		None,
		Malformed,
		Forbidden,
		OutOfRange,
		TooFast,
		Blocked,
		Deposed,
		NoSuchEntity,
		Exists,
		TooMany,
		Taken,
	}

	public enum PropertyType { Bool, U8, I8, U16, I16, U32, I32, F32, Bytes, String, Angle, Quaternion }

	[Flags]
	public enum EntityFlags {
		None = 0,
		/// <summary>Seen from everywhere.</summary>
		Global = 1,
		/// <summary>Passes to the host when its owner leaves, and is not removed.</summary>
		Outlives = 2,
	}

	/// <summary>The library's words, which are also those of the relay's events and logs.</summary>
	public static class Names {
		public static string Text(this Status status) => Utf8.Read(C.tickrelay_status_text(status));
		public static string Name(this Reason reason) => Utf8.Read(C.tickrelay_reason_name(reason));
		public static string Name(this Fault fault) => Utf8.Read(C.tickrelay_fault_name(fault));
	}
}
