export type LiveApi = object;
