#include "tests/bench/fleet/stand_in/game_input.h"

/* Random bits that stay the same for `frames` frames. It is SplitMix64's finalizer. */
static uint64_t held_bits(uint32_t player, uint32_t frame, uint32_t frames)
{
	uint64_t bits = (uint64_t)player << 32 | (uint64_t)frames << 24 | (frame + player) / frames;
	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

struct game_input game_input_of(uint32_t player, uint32_t frame)
{
	uint64_t tremor = held_bits(player, frame, 1), buttons = held_bits(player, frame, 4);
	uint64_t stick = held_bits(player, frame, 8), aim = held_bits(player, frame, 32);
	return (struct game_input){
		.frame = frame,
		.stick_x = (int16_t)stick,
		.stick_y = (int16_t)(stick >> 16),
		.yaw = (uint16_t)(aim + (aim >> 16 & 0xff) * frame + (tremor & 0xf)),
		.pitch = (uint16_t)((aim >> 32) + (aim >> 48 & 0x1f) * frame + (tremor >> 4 & 0xf)),
		.buttons = (uint16_t)(buttons & buttons >> 8 & buttons >> 16 & 0xff),
		.target = (uint16_t)(held_bits(player, frame, 64) & 0x3ff),
	};
}
