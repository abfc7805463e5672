// A post's alias is its second name, unique per author. The first letter keeps the two kinds apart.

export interface AliasFields {
  externalId?: string | null;
  importKey?: string;
}

export function externalAlias(externalId: string): string {
  return `e${externalId}`;
}

export function aliasOf({ externalId, importKey }: AliasFields): string | null {
  if (externalId) return externalAlias(externalId);
  return importKey ? `i${importKey}` : null;
}

export function fieldsOfAlias(alias: string | null): { externalId?: string; importKey?: string } {
  if (!alias) return {};
  return alias.startsWith("e") ? { externalId: alias.slice(1) } : { importKey: alias.slice(1) };
}
