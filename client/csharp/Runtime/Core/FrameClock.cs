using Tickrelay.Native;

namespace Tickrelay {
	/// <summary>
	/// The room's frame at one moment, for a game that paces its own simulation. While the clock runs,
	/// its frames rise smoothly, at within 5% of the tick rate.
	/// </summary>
	public readonly struct FrameClock {
		readonly CClock clock;

		internal FrameClock(CClock clock) => this.clock = clock;

		/// <summary>False while the room is not started, paused or holding a frame, or the relay is silent.</summary>
		public bool IsRunning => clock.Running != 0;
		/// <summary>The relay seals frame n as this passes n.</summary>
		public double Frame => clock.Frame;
		/// <summary>The input for frame n is due at the first reading that is n or more.</summary>
		public double InputFrame => clock.InputFrame;

		/// <summary>From 0.9 to 1.1: how fast a game at that frame should run to keep to InputFrame.</summary>
		public unsafe double Speed(double gameFrame)
		{
			CClock copy = clock;
			return C.tickrelay_clock_speed(&copy, gameFrame);
		}
	}
}
