// A Redis that restarts from a snapshot, or fails over to a replica that was behind, looks healthy but lacks writes.
// So each pass of fan-out leaves a mark after its writes, the mark is logged with the settlement, and every read asks
// for the marks that its process has seen in the log. A server that holds a mark holds all that came before it.

import { randomBytes } from "node:crypto";
import type { Epoch, Seal } from "../../model/change.js";
import { messageOf } from "../../model/errors.js";
import type { Runner } from "./runner.js";
import { CHECK, REWOUND, SEAL } from "./scripts.js";

/** The first argument of the scripts that check marks. */
export function expectedMarks({ id, marks }: Epoch): string {
  return id + marks.map(([position, mark]) => ` ${position}:${mark}`).join("");
}

/** Counts a pass's calls, as Redis does too. If the two counts agree at the end, Redis has lost none of them. */
export class CountedCalls {
  readonly id: string = randomBytes(9).toString("base64url");
  private readonly byGroup = new Map<number, number>();

  get any(): boolean {
    return this.byGroup.size > 0;
  }

  /** Gives the first argument of the call. */
  add(group: number): string {
    this.byGroup.set(group, (this.byGroup.get(group) ?? 0) + 1);
    return this.id;
  }

  async seal(runner: Runner, epoch: Epoch): Promise<Seal> {
    const expected = expectedMarks(epoch);
    const covers = Math.max(0, ...epoch.marks.map(([position]) => position));
    await runner.everywhere(SEAL, (group) => [expected, this.id, this.byGroup.get(group) ?? 0, covers]);
    return { id: this.id, covers };
  }
}

export async function holdsMarks(runner: Runner, epoch: Epoch): Promise<boolean> {
  try {
    await runner.everywhere(CHECK, () => [expectedMarks(epoch)]);
    return true;
  } catch (error) {
    if (messageOf(error).includes(`: ${REWOUND} `)) return false;
    throw error;
  }
}
