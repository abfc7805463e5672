import { logNormal, pick, type Random } from "./random.js";

const MEAN_CHARACTERS = 110;
const MOST_CHARACTERS = 500;

const ENGLISH = `the a and of to in is it for on with this that we you just today finally new first never really
  coffee train garden release weekend morning photo recipe match concert library river bug launch walk rain
  shipped reading cooking watching found missed love think building learned quiet great late small "almost"`;
const OTHER_LANGUAGES = [
  "hoy mañana café qué día también niños canción montaña después aquí fútbol y el la con",
  "heute schön Frühstück Grüße über Straße endlich Bücher müde und der mit wir",
  "сегодня утро город новый книга дождь наконец друзья поезд и в на мы",
  "今日は 新しい 写真 電車 ありがとう 週末 雨 おいしい 散歩 やっと 本",
];
const EMOJI = ["🎉", "☕", "😂", "❤️", "🚀", "🌧️", "👀"];

const englishWords = ENGLISH.split(/\s+/);
const otherWords = OTHER_LANGUAGES.map((words) => words.split(" "));

/** Short, as a rule. About a third hold more than ASCII, which costs more to keep and to send. */
export function postText(random: Random): string {
  const words = random() < 0.2 ? pick(random, otherWords) : englishWords;
  const length = Math.min(MOST_CHARACTERS, logNormal(random, MEAN_CHARACTERS, 0.6));
  let text = pick(random, words);
  while (text.length < length) text += ` ${pick(random, words)}`;
  if (random() < 0.15) text += ` ${pick(random, EMOJI)}`;
  if (random() < 0.15) text += `\nhttps://example.com/${Math.floor(random() * 2 ** 32).toString(36)}`;
  return text;
}
