import { createHash } from "node:crypto";

/** All that is kept of a name for good: enough to know it when it comes again, in this database or another. */
export interface ErasedName {
  hash: string;
  /** When it was last erased. */
  timeMs: number;
  /** Whether it was private then, so that a post which names it as a feed was meant for few. */
  private: boolean;
}

export function hashName(name: string): string {
  return createHash("sha256").update(`fanline erased name:${name}`).digest("base64url").slice(0, 22);
}
