/** How a value is read. See cells.ts. */
export type FieldType = "name" | "text" | "time" | "json" | "names" | "flag" | "public";

export interface Field {
  type: FieldType;
  required?: boolean;
  /** Other headings for it, as `headingKey` gives them, in groups from the surest to the least sure. */
  headings?: readonly (readonly string[])[];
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

export const ROW_KINDS = {
  follows: {
    record: "follow",
    edgeList: true,
    fields: {
      follower: {
        type: "name",
        required: true,
        headings: [
          ids("follower", "subscriber"),
          names("follower"),
          ids("source", "src", "from", "fromnode"),
          SOMEONE,
        ],
      },
      followee: {
        type: "name",
        required: true,
        headings: [
          ids(...FOLLOWEES),
          names(...FOLLOWEES),
          ids("target", "dst", "dest", "destination", "to", "tonode"),
          SOMEONE,
        ],
      },
    },
  },
  posts: {
    record: "post",
    fields: {
      author: { type: "name", required: true, headings: [ids("author", "actor"), names("author"), SOMEONE] },
      text: { type: "text", headings: [["body", "content", "message", "fulltext", "posttext", "caption"]] },
      createdAt: {
        type: "time",
        headings: [
          ["created", "createdon", "createdutc", "createddate", "createdtime", "creationdate", "datecreated"],
          ["postedat", "posted", "publishedat", "published", "insertedat"],
          ["timestamp", "ts", "datetime", "time", "date"],
        ],
      },
      externalId: { type: "name" },
      id: { type: "name", headings: [["postid", "statusid", "tweetid"]] },
      type: { type: "name", headings: [["posttype"]] },
      feeds: { type: "names", headings: [["feed"]] },
      data: { type: "json" },
      editedAt: { type: "time" },
      deleted: { type: "flag", headings: [["isdeleted", "deletedat"]] },
      visibility: { type: "public" },
    },
  },
  accounts: {
    record: "account",
    fields: {
      id: { type: "name", required: true, headings: [ids("account", "user"), SOMEONE, ["name"]] },
      data: { type: "json" },
    },
  },
} as const satisfies Record<string, RowKind>;

/** `all` is what an export writes. */
export type ImportKind = keyof typeof ROW_KINDS | "all";

export const IMPORT_KINDS = [...Object.keys(ROW_KINDS), "all"] as readonly ImportKind[];
