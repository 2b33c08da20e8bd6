using System;

namespace Tickrelay.Native {
	// Mono and IL2CPP look for it by its name, to compile a callback ahead of time.
	[AttributeUsage(AttributeTargets.Method)]
	sealed class MonoPInvokeCallbackAttribute : Attribute {
		public MonoPInvokeCallbackAttribute(Type type) { }
	}
}
