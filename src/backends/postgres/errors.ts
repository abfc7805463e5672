// No error made here has a cause: those of `pg` carry the rows that failed, and sometimes the whole client.
import pg from "pg";
import { FanlineError, messageOf } from "../../model/errors.js";

/**
 * SQLSTATEs that time or an operator will cure: connection failures, a read-only server, an idle transaction
 * ended, deadlocks, exhausted resources, lock timeouts, shutdowns and cancellations, and I/O errors.
 */
const OUTAGE_STATE = /^(08|25006|25P0[34]|40|53|55P03|57|58)/;

const FIX_BY_STATE: Record<string, string> = {
  "42501": "Grant the role that right, or make it the owner of Fanline's schema.",
  "42P07": "Set the database schema to one that holds no other tables.",
};

const FIX_BY_REFUSAL: [RegExp, string][] = [
  [/pg_hba\.conf/, "Allow this client in pg_hba.conf, or add sslmode=verify-full to the database URL."],
  [
    /password|authentication failed|SASL|role "|no such user/i,
    "Check the user and password in the database URL.",
  ],
  [/database ".*" does not exist|no such database/, "Create the database, or correct its name in the URL."],
  [/permission denied for database/, "Grant the role CONNECT on it."],
  [/does not support SSL/, "Turn on TLS at the server, or take sslmode out of the database URL."],
  [
    /certificate/i,
    "Connect by a name in the certificate, and add sslrootcert=<its CA's file> to the database URL.",
  ],
  [/unsupported startup parameter/, "Take that parameter out of the database URL."],
];

/** How Postgres, PgBouncer, Supavisor, Odyssey and Pgpool say that they have no room. */
const NO_ROOM = /too many|connection slots|no more connections|max(imum)? ?client/i;
/** A pooler that says one of these has no connection to the database, so no statement is running there. */
const NO_SERVER = /cannot connect to server|server login has been failing/;

export const STANDBY = "it is a standby, and Fanline needs the primary";

/** This process's own connections were all in use, which says nothing against the server. */
export class PoolBusy extends FanlineError {
  constructor(address: string) {
    super("unavailable", `Every connection to Postgres at ${address} is busy with a slow statement.`);
  }
}

export function invalidUrl(fault: string): FanlineError {
  return new FanlineError("invalid_setting", `The database URL ${fault}`);
}

/** Whether a server that is alive turned a new connection away, which does no harm to those that are open. */
export function isRefusal(error: unknown): boolean {
  return error instanceof pg.DatabaseError && !NO_SERVER.test(error.message);
}

export function unavailable(address: string, reason: string): FanlineError {
  return new FanlineError("unavailable", `Postgres at ${address} is unavailable: ${reason}.`);
}

/** Anything but an answer from the server means that the connection failed. */
export function statementError(address: string, error: unknown): FanlineError {
  if (error instanceof FanlineError) return error;
  if (!(error instanceof pg.DatabaseError)) return unavailable(address, reasonOf(error));
  if (error.routine === "pg_current_wal_lsn") return unavailable(address, STANDBY);
  // Poolers have codes of their own, or none.
  if (OUTAGE_STATE.test(error.code ?? "") || error.severity === "FATAL" || /max ?client/i.test(error.message))
    return unavailable(address, reasonOf(error));
  const fix = FIX_BY_STATE[error.code ?? ""];
  return fix
    ? new FanlineError("invalid_setting", `Postgres at ${address} refused: ${error.message}. ${fix}`)
    : new FanlineError("internal", `Postgres refused a statement (${error.code}): ${error.message}.`);
}

/** At start a refusal is most likely a mistake in the URL. Later it is an outage like any other. */
export function connectionError(address: string, error: unknown, atStart: boolean): FanlineError {
  const reason = reasonOf(error);
  if (!atStart) return unavailable(address, reason);
  if (NO_ROOM.test(reason)) return unavailable(address, `${reason}. Raise its limit on connections`);
  const fix = FIX_BY_REFUSAL.find(([pattern]) => pattern.test(reason))?.[1];
  return fix
    ? new FanlineError("invalid_setting", `Could not connect to Postgres at ${address}: ${reason}. ${fix}`)
    : unavailable(address, `${reason}. Check that it is running, and the host and port in the database URL`);
}

export function commitInDoubt(error: FanlineError): FanlineError {
  return new FanlineError("unavailable", `${error.message} The write may or may not have been committed.`);
}

function reasonOf(error: unknown): string {
  return messageOf(error)
    .replace(/\s+/g, " ")
    .replace(/\.? ?$/, "");
}
