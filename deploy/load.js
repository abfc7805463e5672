// Loads a deployment with readers, ordinary authors and a celebrity who posts in bursts. See docs/sizing.md.
//
//   FANLINE_ADMIN_KEY=... k6 run deploy/load.js
//
// It writes follows and posts for accounts named load-*, and leaves them there.
import { check, fail } from "k6";
import http from "k6/http";

function setting(name, fallback, least, most) {
  const value = Number(__ENV[name] || fallback);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new Error(`${name} must be a whole number from ${least} to ${most}`);
}

const TARGET = (__ENV.FANLINE_URL || "http://127.0.0.1:4180").replace(/\/+$/, "");
const KEY = __ENV.FANLINE_ADMIN_KEY;
const SECONDS = setting("LOAD_SECONDS", 60, 5, 3_600);
const ACCOUNTS = setting("LOAD_ACCOUNTS", 12_000, 100, 1_000_000);
const READS_PER_SECOND = setting("LOAD_READS_PER_SECOND", 500, 1, 100_000);
const POSTS_PER_SECOND = setting("LOAD_POSTS_PER_SECOND", 20, 1, 10_000);
if (!KEY) throw new Error("Set FANLINE_ADMIN_KEY to the deployment's admin key");

const CELEBRITY = "load-celebrity";
const FRIENDS = 10;
const BATCH = 1_000;
const LONGEST_PAGE = 200;
const PAGES_SEARCHED = 5;

const steady = (exec, rate) => ({
  executor: "constant-arrival-rate",
  exec,
  rate,
  duration: `${SECONDS}s`,
  preAllocatedVUs: Math.ceil(rate / 10) + 2,
  gracefulStop: "5s",
});

export const options = {
  setupTimeout: "20m",
  maxRedirects: 0,
  scenarios: {
    readers: steady("read", READS_PER_SECOND),
    authors: steady("ordinaryPost", POSTS_PER_SECOND),
    celebrity: {
      executor: "ramping-arrival-rate",
      exec: "celebrityPost",
      startRate: 1,
      stages: [1, 20, 20, 1, 1].map((target) => ({ target, duration: `${Math.floor(SECONDS / 5)}s` })),
      preAllocatedVUs: 10,
      gracefulStop: "5s",
    },
  },
  thresholds: {
    checks: ["rate==1"],
    http_req_failed: [{ threshold: "rate<0.01", abortOnFail: true }],
    "http_req_duration{name:timeline}": ["p(99)<250"],
    "http_req_duration{name:post}": ["p(99)<500"],
  },
};

const account = (number) => `load-${number % ACCOUNTS}`;
const anyone = () => Math.floor(Math.random() * ACCOUNTS);

function call(name, path, body) {
  const headers = { authorization: `Bearer ${KEY}`, ...(body && { "content-type": "application/json" }) };
  const response = http.request(body ? "POST" : "GET", TARGET + path, body ? JSON.stringify(body) : null, {
    headers,
    tags: { name },
    timeout: "30s",
  });
  if (response.status < 200 || response.status > 299) fail(`${name}: ${response.error || response.status}`);
  return response;
}

/** Everyone follows the celebrity, and the next few accounts. Running it again changes nothing. */
export function setup() {
  const writes = [];
  for (let number = 0; number < ACCOUNTS; number++) {
    const friends = Array.from({ length: FRIENDS }, (_, step) => account(number + step + 1));
    for (const followee of [CELEBRITY, ...friends]) {
      if (writes.push({ op: "follow", follower: account(number), followee }) === BATCH)
        call("follows", "/v1/batch", writes.splice(0));
    }
  }
  if (writes.length > 0) call("follows", "/v1/batch", writes);
}

export function read() {
  call("timeline", `/v1/accounts/${account(anyone())}/timeline`);
}

/** Newer posts may have pushed it off the first page by now, so the search goes on, but never waits or tries again. */
function shows(follower, post) {
  let query = "";
  for (let pages = 0; pages < PAGES_SEARCHED; pages++) {
    const { items, next } = call("timeline", `/v1/accounts/${follower}/timeline${query}`).json();
    if (items.some(({ id }) => id === post.id)) return true;
    if (!next) return false;
    query = `?limit=${LONGEST_PAGE}&cursor=${encodeURIComponent(next)}`;
  }
  return false;
}

function postAndLook(author, follower, label) {
  const post = call("post", "/v1/posts", { author, text: "A post from a load test" }).json();
  check(shows(follower, post), { [label]: Boolean });
}

export function ordinaryPost() {
  const follower = anyone();
  postAndLook(account(follower + 1), account(follower), "an ordinary post is in a follower's next read");
}

export function celebrityPost() {
  postAndLook(CELEBRITY, account(anyone()), "a celebrity's post is in a follower's next read");
}
