using System;
using System.Runtime.InteropServices;

namespace Tickrelay.Native {
	// Its client keeps it alive. The handle is weak, so that a listener which holds the client is no leak.
	sealed class LogCallback {
		[UnmanagedFunctionPointer(CallingConvention.Cdecl)]
		delegate void LogFunction(IntPtr context, IntPtr line);

		static readonly LogFunction function = Log;
		readonly Action<string> listener;
		GCHandle self;

		public LogCallback(Action<string> listener)
		{
			this.listener = listener;
			self = GCHandle.Alloc(this, GCHandleType.Weak);
		}

		~LogCallback() => self.Free();

		public static IntPtr Function => Marshal.GetFunctionPointerForDelegate(function);
		public IntPtr Context => GCHandle.ToIntPtr(self);

		[MonoPInvokeCallback(typeof(LogFunction))]
		static void Log(IntPtr context, IntPtr line)
		{
			try {
				((LogCallback)GCHandle.FromIntPtr(context).Target).listener(Utf8.Read(line));
			} catch (Exception) {
				// No exception may unwind through C.
			}
		}
	}
}
