import { pick, type Random } from "../workload/random.js";

const words = (list: string): string[] => list.split(/,\s+/);

const QUALITIES =
  words(`amber, brisk, calm, dusty, early, fuzzy, gentle, hazy, idle, jolly, keen, lucky, mossy,
  nimble, olive, plucky, quiet, rusty, sunny, tidy, urban, velvet, wild, young, zesty, bold, coral, dapper, eager,
  frosty, golden, humble, indigo, jade, kind, lunar, mellow, noble, ochre, polar, quick, rosy, silver, tawny,
  upbeat, vivid, witty`);
const CREATURES =
  words(`heron, otter, finch, lynx, badger, gecko, puffin, marten, wren, ibex, newt, koala, tapir,
  moth, crane, bison, dingo, egret, ferret, gannet, hare, jay, krill, lemur, mole, okapi, panda, quail, raven,
  seal, tern, vole, walrus, yak, zebra, beetle, cod, dove, elk, fox, gull, kiwi, owl`);

/** The lists' lengths have no common factor, so the first 2,021 numbers each get a name of their own. */
export function handle(account: number): string {
  return `${QUALITIES[account % QUALITIES.length]}.${CREATURES[account % CREATURES.length]}`;
}

const DEEDS =
  words(`Finally finished, Spent the whole morning on, Can't stop thinking about, Just came back to,
  Three weeks into, Giving one more evening to, Made real progress on, Taking a short break from,
  Told everyone at lunch about, Woke up with an idea for`);
const PROJECTS =
  words(`the sourdough experiment, my balcony garden, that 900-page novel, the bike restoration,
  our pub quiz comeback, the bookshelf I promised to build, a map of every bakery in town, the release notes,
  my first oil painting, the 2,000-piece jigsaw, a playlist for night trains, the birdhouse`);
const AFTERTHOUGHTS = [
  "No regrets.",
  "Photos soon.",
  "Send coffee.",
  "It went better than it had any right to.",
  "Advice is welcome.",
  "Worth every minute.",
  "The cat is unimpressed.",
  "Ask me again tomorrow.",
];

export function chatter(random: Random): string {
  return `${pick(random, DEEDS)} ${pick(random, PROJECTS)}. ${pick(random, AFTERTHOUGHTS)}`;
}

export const ANNOUNCEMENTS = [
  "Hello! Is this thing on?",
  "New here, and already so many of you.",
  "Tour dates are coming this week.",
  "In the studio all night. You'll hear why soon.",
  "Reading every one of your replies.",
  "Soundcheck done. See you out there.",
  "Who else is still awake?",
  "One more song, then bed.",
  "Thank you, all of you. What a welcome.",
];
