using System;
using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>The clock that clients use. It never goes back, and its zero means nothing.</summary>
	public static class Clock {
		const long TicksPerMicrosecond = TimeSpan.TicksPerMillisecond / 1000;

		public static TimeSpan Now => FromMicroseconds(C.tickrelay_now_us());

		// The library's "never" becomes MaxValue.
		internal static TimeSpan FromMicroseconds(ulong microseconds) =>
			microseconds > long.MaxValue / TicksPerMicrosecond
				? TimeSpan.MaxValue
				: new TimeSpan((long)microseconds * TicksPerMicrosecond);
	}
}
