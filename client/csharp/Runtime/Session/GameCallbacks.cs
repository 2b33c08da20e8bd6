// The library's calls into a game. No exception may unwind through C, so the first is kept, and the
// session is made to fail, which keeps a state that is half changed from the relay.
using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using Tickrelay.Native;

namespace Tickrelay {
	sealed unsafe class GameCallbacks {
		const CallingConvention Cdecl = CallingConvention.Cdecl;
		const int ActorsMax = 136;

		[UnmanagedFunctionPointer(Cdecl)]
		delegate UIntPtr SaveFunction(IntPtr context, byte* state, UIntPtr capacity);
		[UnmanagedFunctionPointer(Cdecl)]
		delegate byte LoadFunction(IntPtr context, byte* state, UIntPtr size);
		[UnmanagedFunctionPointer(Cdecl)]
		delegate void StepFunction(IntPtr context, CStep* step);
		[UnmanagedFunctionPointer(Cdecl)]
		delegate void InputFunction(IntPtr context, uint frame, ushort seat, byte* input);
		[UnmanagedFunctionPointer(Cdecl)]
		delegate void ConfirmFunction(IntPtr context, CFrame* frame);

		static readonly SaveFunction save = Save;
		static readonly LoadFunction load = Load;
		static readonly StepFunction step = Step;
		static readonly InputFunction input = Input;
		static readonly ConfirmFunction confirm = Confirm;

		// Callbacks come only within a call of the session's, so no handle has to keep a game alive.
		[ThreadStatic]
		static GameCallbacks current;

		readonly Session session;
		readonly IGame game;
		readonly int inputBytes;
		readonly EventBuffer buffer = new EventBuffer();
		readonly PlayerInput[] inputs = new PlayerInput[ActorsMax];
		ExceptionDispatchInfo thrown;

		public GameCallbacks(Session session, IGame game)
		{
			this.session = session;
			this.game = game;
			inputBytes = game.InputBytes;
		}

		public CGame ToNative() => new CGame {
			Size = (UIntPtr)sizeof(CGame),
			InputBytes = (UIntPtr)(uint)inputBytes,
			StateBytesMax = (UIntPtr)(uint)game.StateBytesMax,
			Save = Marshal.GetFunctionPointerForDelegate(save),
			Load = Marshal.GetFunctionPointerForDelegate(load),
			Step = Marshal.GetFunctionPointerForDelegate(step),
			Input = Marshal.GetFunctionPointerForDelegate(input),
			Confirm = Marshal.GetFunctionPointerForDelegate(confirm),
		};

		// Gives those whose call this is within, for Leave().
		public GameCallbacks Enter()
		{
			thrown?.Throw();
			GameCallbacks outer = current;
			current = this;
			return outer;
		}

		public void Leave(GameCallbacks outer)
		{
			current = outer;
			thrown?.Throw();
		}

		void Keep(Exception error) => thrown = thrown ?? ExceptionDispatchInfo.Capture(error);

		Frame Copy(CFrame frame)
		{
			buffer.Reset();
			return new Frame(frame.Number, buffer.Add(frame.Entries.AsSpan()));
		}

		[MonoPInvokeCallback(typeof(SaveFunction))]
		static UIntPtr Save(IntPtr context, byte* state, UIntPtr capacity)
		{
			GameCallbacks self = current;
			try {
				if (self.thrown == null)
					return (UIntPtr)(uint)self.game.Save(new Span<byte>(state, (int)capacity));
			} catch (Exception error) {
				self.Keep(error);
			}
			return (UIntPtr)uint.MaxValue;
		}

		[MonoPInvokeCallback(typeof(LoadFunction))]
		static byte Load(IntPtr context, byte* state, UIntPtr size)
		{
			GameCallbacks self = current;
			try {
				if (self.thrown == null && self.game.Load(new ReadOnlySpan<byte>(state, (int)size)))
					return 1;
			} catch (Exception error) {
				self.Keep(error);
			}
			return 0;
		}

		[MonoPInvokeCallback(typeof(StepFunction))]
		static void Step(IntPtr context, CStep* step)
		{
			GameCallbacks self = current;
			try {
				Frame frame = self.Copy(step->Frame);
				int count = (int)step->InputCount;
				for (int i = 0; i < count; i++) {
					CInput one = step->Inputs[i];
					EventBytes data = self.buffer.Add(new ReadOnlySpan<byte>(one.Data, self.inputBytes));
					self.inputs[i] = new PlayerInput(one.Seat, one.Confirmed != 0, data);
				}
				if (self.thrown == null)
					self.game.Step(new Step(self.session, frame, self.inputs, count));
			} catch (Exception error) {
				self.Keep(error);
			}
		}

		[MonoPInvokeCallback(typeof(InputFunction))]
		static void Input(IntPtr context, uint frame, ushort seat, byte* input)
		{
			GameCallbacks self = current;
			try {
				if (self.thrown == null)
					self.game.Input(frame, seat, new Span<byte>(input, self.inputBytes));
			} catch (Exception error) {
				self.Keep(error);
			}
		}

		[MonoPInvokeCallback(typeof(ConfirmFunction))]
		static void Confirm(IntPtr context, CFrame* frame)
		{
			GameCallbacks self = current;
			try {
				if (self.thrown == null)
					self.game.Confirm(self.Copy(*frame));
			} catch (Exception error) {
				self.Keep(error);
			}
		}
	}
}
