// As much of Unity's API as the sample uses, so that it can be compiled and played without Unity.
using System;
using System.Collections.Generic;

namespace UnityEngine {
	public class MonoBehaviour { }

	public sealed class TooltipAttribute : Attribute {
		public TooltipAttribute(string tooltip) { }
	}

	public enum PrimitiveType { Cube }

	public struct Vector3 {
		public float x, y, z;

		public Vector3(float x, float y, float z)
		{
			this.x = x;
			this.y = y;
			this.z = z;
		}
	}

	public sealed class Transform {
		public Vector3 position;
	}

	public sealed class GameObject {
		internal static readonly List<GameObject> Scene = new List<GameObject>();

		public readonly Transform transform = new Transform();
		public bool activeSelf { get; private set; }

		public static GameObject CreatePrimitive(PrimitiveType type)
		{
			Scene.Add(new GameObject());
			return Scene[Scene.Count - 1];
		}

		public void SetActive(bool value) => activeSelf = value;
	}

	public static class Application {
		public static bool runInBackground;
	}

	public static class Input {
		// As it does in a project that has only the new Input System.
		public static float GetAxisRaw(string axisName) => throw new InvalidOperationException();
	}

	public static class Debug {
		internal static readonly List<string> Lines = new List<string>();

		public static void Log(object message) => Lines.Add(message.ToString());
	}
}

namespace UnityEngine.InputSystem {
	public sealed class KeyControl {
		internal bool IsDown;

		public float ReadValue() => IsDown ? 1 : 0;
	}

	public sealed class Keyboard {
		public static readonly Keyboard current = new Keyboard();

		public readonly KeyControl rightArrowKey = new KeyControl { IsDown = true };
		public readonly KeyControl leftArrowKey = new KeyControl(), upArrowKey = new KeyControl(), downArrowKey = new KeyControl();
	}
}
