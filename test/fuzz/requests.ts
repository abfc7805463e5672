import { pick, type Random } from "../../src/workload/random.js";
import { ACCOUNTS } from "../formats/community.js";
import { below, mutate, ODD_TEXTS } from "./mutate.js";

const ODD_VALUES = [
  ...ODD_TEXTS,
  null,
  true,
  0,
  -1,
  0.5,
  2 ** 31,
  2 ** 53 - 1,
  1e308,
  [],
  {},
  [[]],
  [null],
  { id: 1 },
];
const ODD_CHANCE = 0.08;

export const encode = (value: unknown) => encodeURIComponent(Buffer.from(String(value)).toString());

/** Makes requests from an OpenAPI document: mostly valid and about things that exist, so that they get far. */
export class Requests {
  constructor(
    private readonly random: Random,
    private readonly document,
    private readonly posts: string[],
  ) {}

  of(template: string, { parameters = [], requestBody }): { path: string; body?: Buffer } {
    const { random } = this;
    let path = template;
    const query: string[] = [];
    for (const { name, in: place, schema, required } of parameters) {
      const value = encode(
        this.value(schema, name === "id" && template.startsWith("/v1/posts") ? "post" : name),
      );
      if (place === "path") path = path.replace(`{${name}}`, () => value);
      else if (place === "query" && (required || random() < 0.3)) query.push(`${name}=${value}`);
    }
    if (random() < ODD_CHANCE) query.push(pick(random, [...query, "%", "=", "a[]=1", "limit=%ff"]));
    if (query.length > 0) path += `?${query.join("&")}`;
    if (!requestBody) return { path };
    const body = Buffer.from(JSON.stringify(this.value(requestBody.content["application/json"].schema, "")));
    return { path, body: random() < 0.15 ? mutate(random, body) : body };
  }

  private value(schema, name: string): unknown {
    const { random } = this;
    if (random() < ODD_CHANCE) return pick(random, ODD_VALUES);
    if (schema.$ref) return this.value(this.document.components.schemas[schema.$ref.split("/").at(-1)], name);
    const options = schema.anyOf ?? schema.oneOf;
    if (options) return this.value(random() < 0.3 ? options[0] : pick(random, options), name);
    if ("const" in schema) return schema.const;
    if (schema.enum) return pick(random, schema.enum);
    switch ([schema.type].flat()[0]) {
      case "object": {
        const fields = Object.entries(schema.properties ?? {});
        const given = fields.filter(([field]) => schema.required?.includes(field) || random() < 0.25);
        return Object.fromEntries(given.map(([field, inner]) => [field, this.value(inner, field)]));
      }
      case "array":
        return Array.from({ length: below(random, 4) }, () => this.value(schema.items, name));
      case "integer":
      case "number":
        return pick(random, [schema.minimum ?? 0, schema.maximum ?? 2 ** 53 - 1, 1, 7]);
      case "boolean":
        return random() < 0.5;
      case "string":
        if (schema.format) return new Date(random() * 2e12).toISOString();
        if (/^(post|replyTo|repostOf)$/.test(name)) return pick(random, this.posts);
        if (/^(ids|upTo)$/.test(name)) return String(below(random, 40));
        return pick(random, name === "externalId" ? ["first", "deleted", "new"] : ACCOUNTS);
      default:
        return pick(random, ODD_VALUES);
    }
  }
}
