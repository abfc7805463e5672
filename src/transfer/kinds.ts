/** What a whole column holds, as a message says it. */
export const CONTENTS = {
  flags: "true or false",
  codes: "a few small numbers, as states are stored",
  states: "only a few different values",
  "occasional times": "a time in some rows only",
  "no times": "no time in any row",
  "future times": "times that are still to come",
  ids: "what may be ids of other rows",
  structures: "lists or objects",
  keys: "a different value in each row",
  nothing: "nothing",
  numbers: "numbers",
  "large numbers": "large numbers, which may be times",
  times: "times",
  updates: "times of updates",
  addresses: "addresses",
  identifiers: "identifiers",
  words: "words",
  text: "text",
} as const;

export type Content = keyof typeof CONTENTS;

/** How a value is read. See cells.ts. */
export type FieldType = "name" | "text" | "time" | "json" | "names" | "flag" | "visibility";

export interface Field {
  type: FieldType;
  required?: boolean;
  /** Other headings for it, as `headingKey` gives them, in groups from the surest to the least sure. */
  headings?: readonly (readonly string[])[];
  /** While no column gives the field, one that holds such values may be it, and so is not ignored unasked. */
  soughtIn?: readonly Content[];
  /** Finishes "If this column…", in the advice to read a column as the field. */
  meaning?: string;
  /** Whether it names a post. */
  points?: boolean;
}

export interface RowKind {
  /** The kind of record that a row becomes. */
  record: string;
  fields: Readonly<Record<string, Field>>;
  /** Whether a file with no header is an edge list, whose columns are the required fields in order. */
  edgeList?: boolean;
  /** Where a row can be waiting for something, a column of times that is empty may say so. This is the advice then. */
  awaiting?: string;
}

/** Each noun as databases name a column for it. */
function ids(...nouns: string[]): string[] {
  return nouns.flatMap((noun) => [noun, `${noun}id`, `${noun}userid`, `${noun}accountid`]);
}

function names(...nouns: string[]): string[] {
  return nouns.flatMap((noun) => [`${noun}name`, `${noun}username`, `${noun}handle`]);
}

/** Says that a column holds accounts, but not in which role: it takes the one that is left. */
export const SOMEONE = [
  ...ids("user", "account"),
  "uid",
  "username",
  "screenname",
  "handle",
  "login",
  "accountaddress",
];

const FOLLOWEES = ["followee", "followed", "following", "follows", "leader"];

const POSTS = ["post", "status", "tweet"];

/** Each phrase as the heading of a column that points at a post. */
function pointers(...phrases: string[]): string[] {
  return phrases.flatMap((phrase) => [phrase, `${phrase}id`, ...POSTS.map((post) => `${phrase}${post}id`)]);
}

function party(roles: string[], ends: string[]): Field {
  return { type: "name", required: true, headings: [ids(...roles), names(...roles), ids(...ends), SOMEONE] };
}

const FROM = ["source", "src", "from", "fromnode"];
const TO = ["target", "dst", "dest", "destination", "to", "tonode"];

const DELETED: Field = {
  type: "flag",
  headings: [["isdeleted", "deletedat"]],
  soughtIn: ["flags", "occasional times"],
  meaning: "is true or has a time just where a row is deleted or undone",
};

function avoidance(record: string, actors: string[], targets: string[]): RowKind {
  const fields = { account: party(actors, FROM), target: party(targets, TO), deleted: DELETED };
  return { record, edgeList: true, fields };
}

function pointer(verb: string, ...headings: string[][]): Field {
  return {
    type: "name",
    points: true,
    headings,
    soughtIn: ["ids"],
    meaning: `is the post that a row ${verb}`,
  };
}

export const ROW_KINDS = {
  follows: {
    record: "follow",
    edgeList: true,
    awaiting: "If that means that no follow is approved yet, add --set pending=true as well as --ignore.",
    fields: {
      follower: party(["follower", "subscriber"], FROM),
      followee: party(FOLLOWEES, TO),
      pending: {
        type: "flag",
        headings: [["ispending"]],
        soughtIn: ["flags"],
        meaning: "is true just where a follow is not yet approved",
      },
      deleted: DELETED,
    },
  },
  posts: {
    record: "post",
    awaiting: "If that means that no post is published yet, do not import them.",
    fields: {
      author: { type: "name", required: true, headings: [ids("author", "actor"), names("author"), SOMEONE] },
      text: {
        type: "text",
        headings: [["body", "content", "message", "fulltext", "posttext", "caption"]],
        soughtIn: ["text", "words", "states"],
        meaning: "is the text",
      },
      createdAt: {
        type: "time",
        headings: [
          ["created", "createdon", "createdutc", "createddate", "createdtime", "creationdate", "datecreated"],
          ["postedat", "posted", "publishedat", "published", "insertedat"],
          ["timestamp", "ts", "datetime", "time", "date"],
        ],
        soughtIn: ["times", "occasional times", "large numbers"],
        meaning: "is when a post was made",
      },
      externalId: { type: "name" },
      id: {
        type: "name",
        headings: [["postid", "statusid", "tweetid"]],
        soughtIn: ["keys"],
        meaning: "is the post's own id",
      },
      type: { type: "name", headings: [["posttype"]] },
      feeds: { type: "names", headings: [["feed"]] },
      data: { type: "json" },
      editedAt: { type: "time", soughtIn: ["occasional times"], meaning: "is when a post was edited" },
      deleted: DELETED,
      visibility: { type: "visibility", soughtIn: ["states"], meaning: "says who may see a post" },
      notify: { type: "names" },
      replyTo: pointer("replies to", pointers("replyto", "inreplyto", "parent")),
      repostOf: pointer("reposts or quotes", pointers("repostof", "reblogof", "retweetof"), [
        "retweetedstatusid",
        "originalpostid",
      ]),
      quoteOf: pointer("quotes", pointers("quoteof"), ["quotedstatusid"]),
      parentAuthor: { type: "name", headings: [ids("parentauthor", "replytoauthor", "repostofauthor")] },
    },
  },
  accounts: {
    record: "account",
    fields: {
      id: { type: "name", required: true, headings: [ids("account", "user"), SOMEONE, ["name"]] },
      data: { type: "json" },
      private: {
        type: "flag",
        headings: [["isprivate", "protected", "isprotected"]],
        soughtIn: ["flags"],
        meaning: "is true just where an account is private",
      },
    },
  },
  mutes: avoidance("mute", ["muter", "mutedby"], ["muted", "mutee"]),
  blocks: avoidance("block", ["blocker", "blockedby"], ["blocked", "blockee"]),
  reactions: {
    record: "reaction",
    fields: {
      post: {
        type: "name",
        required: true,
        points: true,
        headings: [[...POSTS.map((post) => `${post}id`), "externalid"]],
      },
      account: { type: "name", required: true, headings: [ids("actor", "liker", "reactor"), SOMEONE] },
      reaction: {
        type: "name",
        headings: [["kind", "emoji", "reactiontype"], ["type"]],
        soughtIn: ["words", "states", "codes"],
        meaning: "is the kind of reaction",
      },
      postAuthor: { type: "name", headings: [ids("postauthor"), ids("author")] },
      deleted: DELETED,
    },
  },
} as const satisfies Record<string, RowKind>;

/** `all` is what an export writes. */
export type ImportKind = keyof typeof ROW_KINDS | "all";

export const IMPORT_KINDS = [...Object.keys(ROW_KINDS), "all"] as readonly ImportKind[];
