// What the library allocates. A call with a disposed handle throws ObjectDisposedException, and
// a handle that nobody disposed is freed by its finalizer.
using System;
using System.Runtime.InteropServices;

namespace Tickrelay.Native {
	abstract class Handle : SafeHandle {
		protected Handle(IntPtr pointer) : base(IntPtr.Zero, true) => SetHandle(pointer);

		public override bool IsInvalid => handle == IntPtr.Zero;
	}

	sealed class ClientHandle : Handle {
		public ClientHandle(IntPtr client) : base(client) { }

		protected override bool ReleaseHandle()
		{
			C.tickrelay_free(handle);
			return true;
		}
	}

	sealed class SocketHandle : Handle {
		readonly ClientHandle client;

		// The client must outlive its socket, in whichever order the finalizers run.
		public SocketHandle(IntPtr socket, ClientHandle client) : base(socket)
		{
			bool added = false;
			client.DangerousAddRef(ref added);
			this.client = client;
		}

		protected override bool ReleaseHandle()
		{
			C.tickrelay_socket_close(handle);
			client.DangerousRelease();
			return true;
		}
	}

	sealed class SessionHandle : Handle {
		readonly ClientHandle client;

		// The client, if there is one, must outlive its session.
		public SessionHandle(IntPtr session, ClientHandle client) : base(session)
		{
			bool added = false;
			client?.DangerousAddRef(ref added);
			this.client = client;
		}

		protected override bool ReleaseHandle()
		{
			C.tickrelay_session_free(handle);
			client?.DangerousRelease();
			return true;
		}
	}

	sealed class ReplayHandle : Handle {
		public ReplayHandle(IntPtr replay) : base(replay) { }

		protected override bool ReleaseHandle()
		{
			C.tickrelay_replay_close(handle);
			return true;
		}
	}
}
