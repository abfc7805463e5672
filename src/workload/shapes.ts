/** How unequal a community is. A skew is the exponent of a power law, and 0 makes everyone alike. */
export interface Shape {
  /** Of being followed. */
  fameSkew: number;
  /** Of posting, by the same ranks: the famous post more. */
  postingSkew: number;
  /** Of reading. */
  readingSkew: number;
  /** How widely the number of accounts that each follows varies; see `logNormal`. */
  followingSpread: number;
  /** The share of follows that go to an account's own circle, whatever its fame. */
  circleShare: number;
}

export const SHAPES = {
  /** A public network, where a few accounts reach most readers. */
  broadcast: { fameSkew: 1, postingSkew: 0.3, readingSkew: 0.5, followingSpread: 0.8, circleShare: 0 },
  /** Groups of friends under a few stars, with some readers who follow very many. */
  circles: { fameSkew: 1.15, postingSkew: 0.15, readingSkew: 0.7, followingSpread: 1.1, circleShare: 0.5 },
} satisfies Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;
