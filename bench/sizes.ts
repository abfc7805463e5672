export interface Size {
  accounts: number;
  followsEach: number;
  /** Low enough, for this many accounts, that some dozens are celebrities. */
  threshold: number;
  superstar: boolean;
  /** Imported before anything is measured. */
  oldPosts: number;
  /** Posted once the inboxes exist. */
  newPosts: number;
  /** The accounts that read, and so have inboxes. */
  readers: number;
  starFollowers: number;
  /** The size of the community in which everyone reads. */
  activeAccounts: number;
  fullInboxes: number;
  importedFollows: number;
  /** The posts under which timelines are compared with the oracle. */
  checkedPosts: number;
  /** The smaller of the two databases of a sweep. */
  sweptAccounts: number;
  rounds: number;
  roundMs: number;
}

export const SIZES = {
  /** Shows that the benchmarks work. Its figures mean little. */
  tiny: {
    accounts: 1_000,
    followsEach: 40,
    threshold: 200,
    superstar: false,
    oldPosts: 5_000,
    newPosts: 800,
    readers: 200,
    starFollowers: 20_000,
    activeAccounts: 400,
    fullInboxes: 200,
    importedFollows: 8_000,
    checkedPosts: 20_000,
    sweptAccounts: 200,
    rounds: 3,
    roundMs: 300,
  },
  quick: {
    accounts: 10_000,
    followsEach: 100,
    threshold: 2_000,
    superstar: false,
    oldPosts: 100_000,
    newPosts: 5_000,
    readers: 2_000,
    starFollowers: 1_000_000,
    activeAccounts: 6_000,
    fullInboxes: 300,
    importedFollows: 100_000,
    checkedPosts: 1_000_000,
    sweptAccounts: 2_000,
    rounds: 5,
    roundMs: 400,
  },
  medium: {
    accounts: 100_000,
    followsEach: 50,
    threshold: 10_000,
    superstar: true,
    oldPosts: 1_000_000,
    newPosts: 20_000,
    readers: 10_000,
    starFollowers: 1_000_000,
    activeAccounts: 10_000,
    fullInboxes: 2_000,
    importedFollows: 500_000,
    checkedPosts: 1_000_000,
    sweptAccounts: 10_000,
    rounds: 5,
    roundMs: 1_000,
  },
  large: {
    accounts: 1_000_000,
    followsEach: 50,
    threshold: 10_000,
    superstar: true,
    oldPosts: 10_000_000,
    newPosts: 200_000,
    readers: 20_000,
    starFollowers: 1_000_000,
    activeAccounts: 20_000,
    fullInboxes: 10_000,
    importedFollows: 2_000_000,
    checkedPosts: 1_000_000,
    sweptAccounts: 50_000,
    rounds: 5,
    roundMs: 1_500,
  },
} satisfies Record<string, Size>;
