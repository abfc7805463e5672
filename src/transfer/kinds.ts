/** How a value is read. See cells.ts. */
export type FieldType = "name" | "text" | "time" | "json" | "names" | "flag" | "visibility";

export interface Field {
  type: FieldType;
  required?: boolean;
  /** Other headings for it, as `headingKey` gives them, in groups from the surest to the least sure. */
  headings?: readonly (readonly string[])[];
  /** Headings that may hold it. To ignore one would do harm that a second import could not mend, so they are refused. */
  resembles?: RegExp;
  /** What its column holds, where one that resembles it may well hold something else, or the opposite. */
  values?: string;
}

export interface RowKind {
  /** The kind of record that a row becomes. */
  record: string;
  fields: Readonly<Record<string, Field>>;
  /** Whether a file with no header is an edge list, whose columns are the required fields in order. */
  edgeList?: boolean;
}

/** Each noun as databases name a column for it. */
function ids(...nouns: string[]): string[] {
  return nouns.flatMap((noun) => [noun, `${noun}id`, `${noun}userid`, `${noun}accountid`]);
}

function names(...nouns: string[]): string[] {
  return nouns.flatMap((noun) => [`${noun}name`, `${noun}username`, `${noun}handle`]);
}

/** Says that a column holds accounts, but not in which role: it takes the one that is left. */
const SOMEONE = [...ids("user", "account"), "uid", "username", "screenname", "handle", "login"];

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

function avoidance(record: string, actors: string[], targets: string[]): RowKind {
  return { record, edgeList: true, fields: { account: party(actors, FROM), target: party(targets, TO) } };
}

const PRIVACY = /privat|privacy|audience|public$|protected|visib/;

export const ROW_KINDS = {
  follows: {
    record: "follow",
    edgeList: true,
    fields: {
      follower: party(["follower", "subscriber"], FROM),
      followee: party(FOLLOWEES, TO),
      pending: {
        type: "flag",
        headings: [["ispending"]],
        resembles: /^(status|state)$|accepted|approved|confirmed|pending/,
        values: "true for a request that is not yet approved",
      },
    },
  },
  posts: {
    record: "post",
    fields: {
      author: { type: "name", required: true, headings: [ids("author", "actor"), names("author"), SOMEONE] },
      text: {
        type: "text",
        headings: [["body", "content", "message", "fulltext", "posttext", "caption"]],
        resembles:
          /(?<!con)text$|body$|content$|message$|^(post|tweet|status|comment|title|description|msg)$/,
      },
      createdAt: {
        type: "time",
        headings: [
          ["created", "createdon", "createdutc", "createddate", "createdtime", "creationdate", "datecreated"],
          ["postedat", "posted", "publishedat", "published", "insertedat"],
          ["timestamp", "ts", "datetime", "time", "date"],
        ],
        resembles:
          /(?<!up|candi|vali)date|time(?!line|zone)|creat(?!or)|^when$|^(?!edit|delet|updat).*(ed|sent)(at|on)$/,
      },
      externalId: { type: "name" },
      id: { type: "name", headings: [["postid", "statusid", "tweetid"]] },
      type: { type: "name", headings: [["posttype"]] },
      feeds: { type: "names", headings: [["feed"]] },
      data: { type: "json" },
      editedAt: { type: "time" },
      deleted: { type: "flag", headings: [["isdeleted", "deletedat"]] },
      visibility: { type: "visibility", resembles: PRIVACY, values: "public, followers or feeds" },
      notify: { type: "names" },
      replyTo: {
        type: "name",
        headings: [pointers("replyto", "inreplyto", "parent")],
        resembles: /(replyto|parent)(?!.*(user|account|author|name))/,
      },
      repostOf: {
        type: "name",
        headings: [
          pointers("repostof", "reblogof", "retweetof"),
          ["retweetedstatusid", "originalpostid"],
          pointers("quoteof"),
          ["quotedstatusid"],
        ],
      },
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
        resembles: new RegExp(`${PRIVACY.source}|^(is)?locked$`),
        values: "true or false",
      },
    },
  },
  mutes: avoidance("mute", ["muter", "mutedby"], ["muted", "mutee"]),
  blocks: avoidance("block", ["blocker", "blockedby"], ["blocked", "blockee"]),
  reactions: {
    record: "reaction",
    fields: {
      post: { type: "name", required: true, headings: [[...POSTS.map((post) => `${post}id`), "externalid"]] },
      account: { type: "name", required: true, headings: [ids("actor", "liker", "reactor"), SOMEONE] },
      reaction: {
        type: "name",
        headings: [["kind", "emoji", "reactiontype"], ["type"]],
        resembles: /emoji|reaction(?!id$)|kind|type|vote|value|^name$/,
      },
      postAuthor: { type: "name", headings: [ids("postauthor"), ids("author")] },
    },
  },
} as const satisfies Record<string, RowKind>;

/** `all` is what an export writes. */
export type ImportKind = keyof typeof ROW_KINDS | "all";

export const IMPORT_KINDS = [...Object.keys(ROW_KINDS), "all"] as readonly ImportKind[];
