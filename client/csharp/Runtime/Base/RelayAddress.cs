using System;
using System.Buffers.Binary;
using System.Net;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>Where a datagram goes. It changes when the room moves to another relay.</summary>
	public readonly struct RelayAddress : IEquatable<RelayAddress> {
		readonly ulong high, low;

		internal unsafe RelayAddress(CAddress* address)
		{
			var ip = new ReadOnlySpan<byte>(address->Ip, CAddress.IpBytes);
			high = BinaryPrimitives.ReadUInt64BigEndian(ip);
			low = BinaryPrimitives.ReadUInt64BigEndian(ip.Slice(sizeof(ulong)));
			Port = address->Port;
		}

		public ushort Port { get; }

		/// <summary>Writes 16 bytes. IPv4 is mapped: ::ffff:a.b.c.d.</summary>
		public void CopyIpTo(Span<byte> ip)
		{
			BinaryPrimitives.WriteUInt64BigEndian(ip, high);
			BinaryPrimitives.WriteUInt64BigEndian(ip.Slice(sizeof(ulong)), low);
		}

		/// <summary>This allocates, so keep the result for as long as the address is the same.</summary>
		public IPEndPoint ToEndPoint()
		{
			var bytes = new byte[CAddress.IpBytes];
			CopyIpTo(bytes);
			var ip = new IPAddress(bytes);
			return new IPEndPoint(ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip, Port);
		}

		public bool Equals(RelayAddress other) => high == other.high && low == other.low && Port == other.Port;
		public override bool Equals(object other) => other is RelayAddress && Equals((RelayAddress)other);
		public override int GetHashCode() => (high ^ low).GetHashCode() ^ Port;
		public override string ToString() => ToEndPoint().ToString();
		public static bool operator ==(RelayAddress a, RelayAddress b) => a.Equals(b);
		public static bool operator !=(RelayAddress a, RelayAddress b) => !a.Equals(b);
	}
}
