/** Playing a sound or an effect once, however often its frame is stepped. */

/** A corrected input often moves a hit by a frame or two. It is still the same hit. */
const SHIFT_FRAMES_MAX = 4;
const EFFECTS_MAX = 256;

export class Effects {
  private played: { key: number | string; frame: number; wasRolledBack: boolean }[] = [];

  constructor(private readonly windowFrames: number) {}

  forget(): void {
    this.played = [];
  }

  rollBack(frame: number): void {
    for (const effect of this.played) effect.wasRolledBack ||= effect.frame >= frame;
  }

  isNew(key: number | string, frame: number): boolean {
    this.played = this.played.filter((effect) => effect.frame + SHIFT_FRAMES_MAX + this.windowFrames >= frame);
    const earlier = this.played.find((effect) =>
      effect.wasRolledBack && effect.key === key && Math.abs(effect.frame - frame) <= SHIFT_FRAMES_MAX);
    if (earlier) Object.assign(earlier, { frame, wasRolledBack: false });
    // One that can't be remembered would be played again at each rollback.
    if (earlier || this.played.length === EFFECTS_MAX) return false;
    this.played.push({ key, frame, wasRolledBack: false });
    return true;
  }
}
