using System;
using System.Runtime.InteropServices;

namespace Tickrelay {
	/// <summary>A client, session or replay could not be opened. Other calls return their Status.</summary>
	public sealed class RelayException : Exception {
		RelayException(Status status, string message) : base(message) => Status = status;

		public Status Status { get; }

		internal static void ThrowIfFailed(Status status, string attempt)
		{
			if (status == Status.Ok)
				return;
			// Before another call into the library can overwrite it.
			int error = Marshal.GetLastWin32Error();
			string cause = status == Status.SystemError ? $"system error {error}" : status.Text();
			throw new RelayException(status, $"Cannot {attempt}: {cause}");
		}
	}
}
