using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// What is in sight in a state room. Changes show here at once and leave with the next tick. What
	/// the relay refuses is put back, with a Refused event.
	/// </summary>
	public sealed unsafe class Entities {
		readonly ClientHandle client;

		internal Entities(ClientHandle client) => this.client = client;

		/// <summary>The ids that a player may spawn. The host and authorities may use any but 0.</summary>
		public static uint Id(ushort seat, ushort number) => ((uint)seat + 1) << 16 | number;

		/// <summary>A player sees the world from this entity.</summary>
		public static uint Avatar(ushort seat) => Id(seat, 0);

		public int Count => List(default(Span<uint>));

		/// <summary>Fills in as many ids as fit, in no order, and gives the number in sight.</summary>
		public int List(Span<uint> ids)
		{
			fixed (uint* first = &MemoryMarshal.GetReference(ids))
				return (int)C.tickrelay_list_entities(client, first, (UIntPtr)ids.Length);
		}

		/// <summary>Null if there is no such name, or no schema yet. This allocates.</summary>
		public Property FindProperty(string name)
		{
			fixed (byte* text = Utf8.Terminated(name, nameof(name)))
				return PropertyAt(C.tickrelay_find_property(client, text));
		}

		/// <summary>All the properties, or none before the Schema event. This allocates.</summary>
		public IReadOnlyList<Property> GetSchema()
		{
			var schema = new List<Property>();
			for (Property next; (next = PropertyAt(schema.Count)) != null;)
				schema.Add(next);
			return schema;
		}

		/// <summary>Values that are set before the next pump are part of the spawn.</summary>
		public Status Spawn(uint entity, ushort owner, EntityFlags flags = EntityFlags.None) =>
			C.tickrelay_spawn(client, entity, owner, (uint)flags);

		/// <summary>The same for a kind other than the schema's first.</summary>
		public Status SpawnKind(uint entity, int kind, ushort owner, EntityFlags flags = EntityFlags.None) =>
			C.tickrelay_spawn_kind(client, entity, kind, owner, (uint)flags);

		/// <summary>Its number, or -1. This allocates.</summary>
		public int FindKind(string name)
		{
			fixed (byte* text = Utf8.Terminated(name, nameof(name)))
				return C.tickrelay_find_kind(client, text);
		}

		/// <summary>Null if there is no such kind. This allocates.</summary>
		public string GetKindName(int kind)
		{
			var found = new CKind { Size = (UIntPtr)sizeof(CKind) };
			string name = C.tickrelay_get_kind(client, kind, &found) != 0 ? Utf8.Read(found.Name) : null;
			GC.KeepAlive(client);
			return name;
		}

		/// <summary>Asks to own it, if its kind allows. A Change follows, or Refused if another was first.</summary>
		public Status Take(uint entity) => C.tickrelay_take(client, entity);

		/// <summary>After Set(): the others draw the entity at its new values at once.</summary>
		public Status Jump(uint entity) => C.tickrelay_jump(client, entity);

		/// <summary>Has another player made host, as soon as there is one who can be.</summary>
		public Status Resign() => C.tickrelay_resign(client);

		public Status Remove(uint entity) => C.tickrelay_remove(client, entity);

		/// <summary>The owner changes here only once the relay says so.</summary>
		public Status Give(uint entity, ushort owner) => C.tickrelay_give(client, entity, owner);

		public bool TryGetInfo(uint entity, out EntityInfo info)
		{
			var found = new CEntity { Size = (UIntPtr)sizeof(CEntity) };
			bool inSight = C.tickrelay_get_entity(client, entity, &found) != 0;
			info = new EntityInfo(found);
			return inSight;
		}

		/// <summary>Sets a number, or a struct of all the elements, such as a Vector2.</summary>
		/// <exception cref="ArgumentException">T is another of the schema's types.</exception>
		public Status Set<T>(uint entity, Property property, T value) where T : struct =>
			SetElements<T>(entity, property, MemoryMarshal.CreateReadOnlySpan(ref value, 1));

		/// <summary>Sets all the elements, or up to Length bytes.</summary>
		public Status SetElements<T>(uint entity, Property property, ReadOnlySpan<T> elements)
			where T : struct
		{
			int number = NumberOf<T>(property);
			ReadOnlySpan<byte> value = MemoryMarshal.AsBytes(elements);
			fixed (byte* bytes = &MemoryMarshal.GetReference(value))
				return C.tickrelay_set(client, entity, number, bytes, (UIntPtr)value.Length);
		}

		/// <summary>The newest value. What is hidden or out of sight reads as zeros.</summary>
		/// <exception cref="ArgumentException">T is not of the value's type and size.</exception>
		public T Get<T>(uint entity, Property property) where T : struct
		{
			T value = default(T);
			Span<byte> bytes = MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref value, 1));
			int size = Read(entity, NumberOf<T>(property), bytes);
			if (size != 0 && size != bytes.Length)
				throw new ArgumentException(
					$"The property {property.Name} holds {size} bytes, not {bytes.Length}.");
			return value;
		}

		/// <summary>Copies as many elements as fit, and gives their number: 0 if out of sight.</summary>
		public int GetElements<T>(uint entity, Property property, Span<T> elements) where T : struct =>
			Read(entity, NumberOf<T>(property), MemoryMarshal.AsBytes(elements)) / SizeOf<T>();

		/// <summary>Where to draw an entity now: between the positions that have arrived.</summary>
		public bool TryInterpolate(uint entity, out float x, out float y, out float z)
		{
			float* position = stackalloc float[3];
			bool known = C.tickrelay_interpolate(client, entity, C.tickrelay_now_us(), position) != 0;
			x = known ? position[0] : 0;
			y = known ? position[1] : 0;
			z = known ? position[2] : 0;
			return known;
		}

		/// <summary>The same for any numeric property, as a float or a struct of floats.</summary>
		/// <exception cref="ArgumentException">T is not a float for each element.</exception>
		public bool TryInterpolate<T>(uint entity, Property property, out T value) where T : struct
		{
			value = default(T);
			if (SizeOf<T>() != property.Length * sizeof(float) || Property.IsInteger<T>())
				throw new ArgumentException($"The property {property.Name} is drawn as {property.Length} floats.");
			Span<byte> bytes = MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref value, 1));
			fixed (byte* elements = &MemoryMarshal.GetReference(bytes))
				return C.tickrelay_interpolate_property(client, entity, property.Number, C.tickrelay_now_us(),
					(float*)elements, (UIntPtr)property.Length) != UIntPtr.Zero;
		}

		/// <summary>Length counts its bytes in UTF-8. This allocates.</summary>
		public Status SetString(uint entity, Property property, string value) =>
			SetElements<byte>(entity, property, Encoding.UTF8.GetBytes(value));

		/// <summary>This allocates.</summary>
		public string GetString(uint entity, Property property)
		{
			var bytes = new byte[property.Length];
			return Encoding.UTF8.GetString(bytes, 0, GetElements<byte>(entity, property, bytes));
		}

		/// <summary>
		/// Steers a body that the host or an authority simulates. Add one a tick, and predict the body by
		/// stepping its newest values through those that are not yet applied.
		/// </summary>
		public Status AddCommand(uint entity, ReadOnlySpan<byte> command)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(command))
				return C.tickrelay_add_command(client, entity, bytes, (UIntPtr)command.Length);
		}

		/// <summary>Of those not yet applied, oldest first. Copies what fits, and gives its size, or -1.</summary>
		public int GetCommand(uint entity, int index, Span<byte> command)
		{
			CBytes found;
			if (index < 0 || C.tickrelay_get_command(client, entity, (UIntPtr)index, &found) == 0)
				return -1;
			found.AsSpan().Slice(0, Math.Min((int)found.Size, command.Length)).CopyTo(command);
			GC.KeepAlive(client);
			return (int)found.Size;
		}

		/// <summary>For whoever simulates, along with setting the values that the oldest have led to.</summary>
		public Status ApplyCommands(uint entity, int count) =>
			count < 0 ? Status.Invalid : C.tickrelay_apply_commands(client, entity, (UIntPtr)count);

		int Read(uint entity, int property, Span<byte> value)
		{
			fixed (byte* bytes = &MemoryMarshal.GetReference(value))
				return (int)C.tickrelay_get(client, entity, property, bytes, (UIntPtr)value.Length);
		}

		Property PropertyAt(int number)
		{
			var found = new CProperty { Size = (UIntPtr)sizeof(CProperty) };
			bool exists = C.tickrelay_get_property(client, number, &found) != 0;
			Property property = exists ? new Property(number, found) : null;
			GC.KeepAlive(client);
			return property;
		}

		static int NumberOf<T>(Property property)
		{
			if (property == null)
				throw new ArgumentNullException(nameof(property));
			property.CheckHolds<T>();
			return property.Number;
		}

		// Marshal.SizeOf would give 4 for a bool.
		static int SizeOf<T>() where T : struct
		{
			T one = default(T);
			return MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref one, 1)).Length;
		}
	}

	public readonly struct EntityInfo {
		internal EntityInfo(CEntity entity)
		{
			Owner = entity.Owner;
			Flags = (EntityFlags)entity.Flags;
			Kind = entity.Kind;
		}

		/// <summary>A seat, or Seats.Host.</summary>
		public ushort Owner { get; }
		public EntityFlags Flags { get; }
		public int Kind { get; }
	}
}
