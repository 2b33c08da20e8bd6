using System;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>A property of the room's schema. Look it up once, at the Schema event.</summary>
	public sealed class Property {
		internal Property(int number, CProperty property)
		{
			Number = number;
			Name = Utf8.Read(property.Name);
			Type = property.Type;
			Length = property.Length;
			Step = property.Step;
		}

		public int Number { get; }
		public string Name { get; }
		public PropertyType Type { get; }
		/// <summary>In elements; for Bytes and String, the most bytes.</summary>
		public int Length { get; }
		/// <summary>Of a value with a precision, else 0.</summary>
		public double Step { get; }

		PropertyType ElementType => Type == PropertyType.String ? PropertyType.U8
			: Type > PropertyType.String ? PropertyType.F32 : Type;

		internal static bool IsInteger<T>() => TypeOf<T>().GetValueOrDefault(PropertyType.F32) != PropertyType.F32;

		// An int and a float have one size, so the library would take one for the other.
		internal void CheckHolds<T>()
		{
			PropertyType? given = TypeOf<T>();
			if (given.HasValue && given.Value != ElementType && Type != PropertyType.Bytes)
				throw new ArgumentException($"The property {Name} holds {Type}, not {given.Value}.");
		}

		static PropertyType? TypeOf<T>()
		{
			if (typeof(T) == typeof(float)) return PropertyType.F32;
			if (typeof(T) == typeof(int)) return PropertyType.I32;
			if (typeof(T) == typeof(uint)) return PropertyType.U32;
			if (typeof(T) == typeof(short)) return PropertyType.I16;
			if (typeof(T) == typeof(ushort)) return PropertyType.U16;
			if (typeof(T) == typeof(sbyte)) return PropertyType.I8;
			if (typeof(T) == typeof(byte)) return PropertyType.U8;
			if (typeof(T) == typeof(bool)) return PropertyType.Bool;
			return null;
		}
	}
}
