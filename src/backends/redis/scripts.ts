import { createHash } from "node:crypto";
import { STAMP_BYTES } from "./layout.js";

/** Each key has its own work in a script, so a call can be split and any part can be repeated. */
export interface Script {
  source: string;
  sha: string;
}

/** A list that nobody manages to compact is given up at this length. */
const MAX_LIST_LENGTH = 2_048;

/** How a script refuses a server that is not part of the epoch. */
export const FOREIGN_SERVER = "FOREIGN";

// ARGV[1] is the epoch's cache identity. It is checked in the same atomic step as the work, because a server can
// be demoted, rewound and promoted again under one open connection.
const PRELUDE = `
local call, pcall, KEYS, ARGV = redis.call, redis.pcall, KEYS, ARGV
local info = call('INFO', 'replication')
local _, at = string.find(info, 'master_replid:', 1, true)
if not (string.find(info, 'role:master', 1, true) and string.find(ARGV[1], string.sub(info, at + 1, at + 40), 1, true)) then
  return redis.error_reply('${FOREIGN_SERVER} it is not a primary that this epoch began with')
end
local function discard(key, failure)
  if not string.find(failure.err, 'WRONGTYPE', 1, true) then error(failure) end
  call('DEL', key)
end`;

function script(flags: string, body: string): Script {
  const source = `#!lua flags=${flags}${PRELUDE}${body}`;
  return { source, sha: createHash("sha1").update(source).digest("hex") };
}

/** Takes the first element wanted and the new idle time, if any. Gives each filled state's elements, joined. */
export const READ: Script = script(
  "allow-oom",
  `
local first, ttl, states = ARGV[2], ARGV[3], {}
local head_at = 2 - first
for i = 1, #KEYS do
  local key = KEYS[i]
  local list = pcall('LRANGE', key, first, '-1')
  local head = list[head_at]
  states[i] = false
  if list.err then
    discard(key, list)
  elseif head and #head ~= ${STAMP_BYTES} then
    if ttl then call('PEXPIRE', key, ttl) end
    states[i] = list[2] and table.concat(list) or head
  end
end
return states`,
);

/** Takes the lease's stamp and its time to live. A key that was emptied could not be made again mid-migration. */
export const OPEN: Script = script(
  "",
  `
local key = KEYS[1]
if call('TYPE', key).ok ~= 'list' then call('DEL', key) end
call('RPUSH', key, '', ARGV[2])
call('LTRIM', key, '-2', '-1')
call('PEXPIRE', key, ARGV[3])`,
);

/**
 * Takes five arguments a key: the stamp that the head must still have, how many notes the new state takes in, its
 * body, its head, and a new idle time or nothing.
 */
export const REWRITE: Script = script(
  "",
  `
for i = 1, #KEYS do
  local key, at = KEYS[i], 5 * i - 3
  local head = pcall('LINDEX', key, '1')
  if type(head) == 'table' then
    discard(key, head)
  elseif head and string.sub(head, 1, ${STAMP_BYTES}) == ARGV[at] then
    call('LTRIM', key, ARGV[at + 1], '-1')
    call('LSET', key, '0', ARGV[at + 2])
    call('LSET', key, '1', ARGV[at + 3])
    if ARGV[at + 4] ~= '' then call('PEXPIRE', key, ARGV[at + 4]) end
  end
end`,
);

/**
 * Takes three arguments for each run of keys: where it ends, its note, and the length at which a list is due for
 * compaction. Gives the number of lists written, then the indexes of those that are due.
 */
export const PUSH: Script = script(
  "",
  `
local reply, written, first = {0}, 0, 1
for at = 2, #ARGV, 3 do
  local last, note, due = tonumber(ARGV[at]), ARGV[at + 1], tonumber(ARGV[at + 2])
  for i = first, last do
    local length = pcall('RPUSHX', KEYS[i], note)
    if length ~= 0 and type(length) == 'table' then
      discard(KEYS[i], length)
    elseif length ~= 0 then
      written = written + 1
      if length > ${MAX_LIST_LENGTH} then call('DEL', KEYS[i])
      elseif length >= due then reply[#reply + 1] = i - 1 end
    end
  end
  first = last + 1
end
reply[1] = written
return reply`,
);

export const DROP: Script = script("allow-oom", "\ncall('DEL', unpack(KEYS))");
