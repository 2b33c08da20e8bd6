// The structs of tickrelay.h, field for field. All are blittable, so a bool is a byte.
using System;
using System.Runtime.InteropServices;

namespace Tickrelay.Native {
	[StructLayout(LayoutKind.Sequential)]
	unsafe struct CBytes {
		public byte* Data;
		public UIntPtr Size;

		public CBytes(byte* data, int size)
		{
			Data = data;
			Size = (UIntPtr)size;
		}

		public ReadOnlySpan<byte> AsSpan() => new ReadOnlySpan<byte>(Data, (int)Size);
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CFrame {
		public uint Number;
		public CBytes Entries;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CEntry {
		public UIntPtr Size;
		public EntryType Type;
		public ushort Seat, Sequence;
		public Role Role;
		public Reason Reason;
		public uint Frame;
		public byte Tie;
		public CBytes Seed, Name, Data;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct COptions {
		public UIntPtr Size;
		public byte Resume;
		public uint FromFrame, PlayoutMs, JoinTimeoutMs;
		public ulong FromFingerprint;
		public byte ManualReady;
		public IntPtr Log, LogContext;
		public byte TickEvents, Direct;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CEvent {
		public UIntPtr Size;
		public RelayEventType Type;
		public Reason Reason;
		public CFrame Frame;
		public CBytes Data;
		public ulong Fingerprint;
		public ushort Seat;
		public byte Kind, Removed;
		public Channel Channel;
		public uint Held, Entity, Properties;
		public Fault Fault;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CInfo {
		public UIntPtr Size;
		public ClientState State;
		public IntPtr Room, Player;
		public ushort Seat;
		public Role Role;
		public uint TickHz, NextFrame, RelayFrame;
		public float Progress;
		public uint RttUs, JitterUs;
		public float LossUp, LossDown;
		public ulong NextSealUs;
		public uint InputFrame, InputDelay, InputsQueued, Reconnects;
		public ulong DatagramsSent, DatagramsReceived, BytesSent, BytesReceived;
		public uint Epoch;
		public byte StateRoom;
		public ushort Host;
		public uint Tick;
		public ulong Stalls, StalledUs;
	}

	[StructLayout(LayoutKind.Sequential)]
	unsafe struct CMessage {
		public UIntPtr Size;
		public Channel Channel;
		public Audience To;
		public ushort* Seats;
		public UIntPtr SeatCount;
		public byte Kind, AtOnce;
		public CBytes Data;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CProperty {
		public UIntPtr Size;
		public IntPtr Name;
		public PropertyType Type;
		public ushort Length;
		public double Step;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CKind {
		public UIntPtr Size;
		public IntPtr Name;
		public uint Properties;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CEntity {
		public UIntPtr Size;
		public ushort Owner;
		public uint Flags;
		public int Kind;
	}

	[StructLayout(LayoutKind.Sequential)]
	unsafe struct CAddress {
		public const int IpBytes = 16;

		public fixed byte Ip[IpBytes];
		public ushort Port;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CReplayInfo {
		public UIntPtr Size;
		public IntPtr Room;
		public uint TickHz, FramesMissing;
		public byte Damaged, Complete;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CClock {
		public UIntPtr Size;
		public byte Running;
		public double Frame, InputFrame;
	}

	[StructLayout(LayoutKind.Sequential)]
	unsafe struct CInput {
		public ushort Seat;
		public byte Confirmed;
		public byte* Data;
	}

	[StructLayout(LayoutKind.Sequential)]
	unsafe struct CStep {
		public UIntPtr Size;
		public CFrame Frame;
		public CInput* Inputs;
		public UIntPtr InputCount;
		public IntPtr Session;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CGame {
		public UIntPtr Size, InputBytes, StateBytesMax;
		public IntPtr Context, Save, Load, Step, Input, Confirm;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CSessionOptions {
		public UIntPtr Size;
		public uint InputDelay, MaxPrediction, CatchUpFrames;
		public byte SyncTest;
	}

	[StructLayout(LayoutKind.Sequential)]
	struct CSessionInfo {
		public UIntPtr Size;
		public uint Frames, ConfirmedFrames;
		public float Fraction;
		public byte Ended;
		public ulong Rollbacks, FramesRolledBack;
		public uint DeepestRollback;
		public ulong LateInputs;
		public uint Reloads, MismatchFrame;
		public UIntPtr MismatchByte;
	}
}
