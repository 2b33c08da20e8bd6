// The functions of tickrelay.h. They call managed code only through GameCallbacks and LogCallback.
using System;
using System.Runtime.InteropServices;

namespace Tickrelay.Native {
	static unsafe class C {
#if (UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR
		const string Library = "__Internal";
#else
		const string Library = "tickrelay";
#endif
		const CallingConvention Cdecl = CallingConvention.Cdecl;

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern uint tickrelay_version();

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern IntPtr tickrelay_status_text(Status status);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern IntPtr tickrelay_reason_name(Reason reason);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern IntPtr tickrelay_fault_name(Fault fault);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_next_entry(CFrame* frame, CEntry* entry);

		[DllImport(Library, CallingConvention = Cdecl, SetLastError = true)]
		public static extern Status tickrelay_new(IntPtr* client, byte* ticket, COptions* options);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_free(IntPtr client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_next_event(ClientHandle client, CEvent* next);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_send_input(
			ClientHandle client, byte* input, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_send_input_at(
			ClientHandle client, uint frame, byte* input, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_flush(ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_report_hash(
			ClientHandle client, uint frame, ulong hash);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_offer_snapshot(
			ClientHandle client, uint frame, byte* state, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_send_log(
			ClientHandle client, uint frame, byte* log, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_report_result(
			ClientHandle client, byte* result, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_reload(ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_leave(ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_get_info(ClientHandle client, CInfo* info);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern uint tickrelay_direct_rtt_us(ClientHandle client, ushort seat);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_send_message(ClientHandle client, CMessage* message);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_judge_message(
			ClientHandle client, uint held, byte approved);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_report_player(
			ClientHandle client, ushort seat, byte* text, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern int tickrelay_find_property(ClientHandle client, byte* name);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_get_property(
			ClientHandle client, int number, CProperty* property);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_spawn(
			ClientHandle client, uint entity, ushort owner, uint flags);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_remove(ClientHandle client, uint entity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_give(ClientHandle client, uint entity, ushort owner);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_set(
			ClientHandle client, uint entity, int property, byte* value, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern UIntPtr tickrelay_get(
			ClientHandle client, uint entity, int property, byte* value, UIntPtr capacity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_get_entity(
			ClientHandle client, uint id, CEntity* entity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern UIntPtr tickrelay_list_entities(
			ClientHandle client, uint* ids, UIntPtr capacity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_interpolate(
			ClientHandle client, uint entity, ulong nowUs, float* position);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern UIntPtr tickrelay_interpolate_property(
			ClientHandle client, uint entity, int property, ulong nowUs, float* elements, UIntPtr capacity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern int tickrelay_find_kind(ClientHandle client, byte* name);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_get_kind(ClientHandle client, int number, CKind* kind);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_spawn_kind(
			ClientHandle client, uint entity, int kind, ushort owner, uint flags);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_take(ClientHandle client, uint entity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_jump(ClientHandle client, uint entity);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_resign(ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_add_command(
			ClientHandle client, uint entity, byte* command, UIntPtr size);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_get_command(
			ClientHandle client, uint entity, UIntPtr index, CBytes* command);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_apply_commands(ClientHandle client, uint entity, UIntPtr count);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_receive(
			ClientHandle client, byte* datagram, UIntPtr size, ulong nowUs);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern UIntPtr tickrelay_transmit(
			ClientHandle client, byte* datagram, CAddress* to, ulong nowUs);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern ulong tickrelay_deadline(ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_ping_write(byte* datagram, ulong token);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_pong_read(byte* datagram, UIntPtr size, ulong* token);

		[DllImport(Library, CallingConvention = Cdecl, SetLastError = true)]
		public static extern Status tickrelay_socket_open(IntPtr* socket, ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_socket_close(IntPtr socket);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_socket_pump(SocketHandle socket);

		// A Windows SOCKET is wider, but its value fits.
		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern int tickrelay_socket_descriptor(SocketHandle socket);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Carrier tickrelay_socket_carrier(SocketHandle socket);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern IntPtr tickrelay_socket_problem(SocketHandle socket);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_socket_needs_nat64(SocketHandle socket);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_socket_set_nat64(SocketHandle socket, byte* ip);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern ulong tickrelay_now_us();

		[DllImport(Library, CallingConvention = Cdecl, SetLastError = true)]
		public static extern Status tickrelay_replay_open(IntPtr* replay, byte* path);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_replay_close(IntPtr replay);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_replay_next(ReplayHandle replay, CFrame* frame);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_replay_get_info(ReplayHandle replay, CReplayInfo* info);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_ready(ClientHandle client);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_read_clock(ClientHandle client, ulong nowUs, CClock* clock);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern double tickrelay_clock_speed(CClock* clock, double gameFrame);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_session_new(
			IntPtr* session, IntPtr client, CGame* game, CSessionOptions* options);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_session_free(IntPtr session);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_session_update(SessionHandle session, ulong nowUs);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_session_play(SessionHandle session, CFrame* frame);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern Status tickrelay_session_play_local(SessionHandle session, ushort players);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern byte tickrelay_session_once(SessionHandle session, uint key);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern CBytes tickrelay_session_confirmed_state(SessionHandle session);

		[DllImport(Library, CallingConvention = Cdecl)]
		public static extern void tickrelay_session_get_info(SessionHandle session, CSessionInfo* info);
	}
}
