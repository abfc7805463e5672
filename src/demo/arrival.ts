/** The celebrity who is arriving, as the console is told. */
export interface Arrival {
  account: string;
  /** How many it will have in the end. */
  followers: number;
}
