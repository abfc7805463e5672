import type { Background } from "../background.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import type { Readers } from "../timeline/readers.js";

export class Notifications {
  constructor(
    readonly context: Context,
    readonly log: LogFollower,
    readonly readers: Readers,
    readonly background: Background,
  ) {}
}
