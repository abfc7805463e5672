import { createHash } from "node:crypto";
import { STAMP_BYTES } from "./layout.js";

/** Each key has its own work in a script, so a call can be split and any part can be repeated. */
export interface Script {
  source: string;
  sha: string;
}

/** A list that nobody manages to compact is given up at this length. */
const MAX_LIST_LENGTH = 2_048;

/** Marks and counts that failed passes and old epochs left are cleared once there are this many. */
const MOST_MARKS = 256;

/** How a script says that the server has gone back on a write. */
export const REWOUND = "REWOUND";

// The last key holds the marks of the other keys' slot, as one packed table:
//
//   a pass's id    how many of its calls have been run here; or true, once it is sealed
//   an epoch's id  the position up to which the epoch's marks have been seen here, and since cleared
const PRELUDE = `
local try, call, pcall, KEYS, ARGV = pcall, redis.call, redis.pcall, KEYS, ARGV
local marks_key = table.remove(KEYS)
local function discard(key, failure)
  if not string.find(failure.err, 'WRONGTYPE', 1, true) then error(failure) end
  call('DEL', key)
end
local function load_marks()
  local packed = pcall('LINDEX', marks_key, '0')
  if type(packed) == 'table' then discard(marks_key, packed) end
  local sound, marks = try(cmsgpack.unpack, packed)
  return sound and type(marks) == 'table' and marks or {}
end
local function save_marks(marks)
  local packed = cmsgpack.pack(marks)
  if pcall('LSET', marks_key, '0', packed).err then call('RPUSH', marks_key, packed) end
end`;

// ARGV[1] is the epoch's id and its marks. They are checked in the same atomic step as the work, because a server can
// be demoted, rewound and promoted again under one open connection.
const CHECK_MARKS = `
local marks, epoch = load_marks(), string.sub(ARGV[1], 1, 16)
local covered = tonumber(marks[epoch]) or 0
for position, id in string.gmatch(ARGV[1], ' (%d+):(%S+)') do
  if marks[id] ~= true and covered < tonumber(position) then
    return redis.error_reply('${REWOUND} it lacks writes that were settled')
  end
end`;

// ARGV[1] is the pass's id, if the call is part of one. This comes last, so that a call which fails is not counted.
const COUNT_CALL = `
if ARGV[1] ~= '' then
  local marks = load_marks()
  marks[ARGV[1]] = (tonumber(marks[ARGV[1]]) or 0) + 1
  save_marks(marks)
end`;

function script(flags: string, body: string): Script {
  const source = `#!lua flags=${flags}${PRELUDE}${body}`;
  return { source, sha: createHash("sha1").update(source).digest("hex") };
}

/**
 * Takes the first element wanted, the new idle time or nothing, and for a compaction a new stamp. With the old stamp,
 * its rewrite could land on a server that had gone back in time and then been given other notes.
 * Gives each filled state's elements, joined.
 */
export const READ: Script = script(
  "allow-oom",
  `${CHECK_MARKS}
local first, ttl, stamp, states = ARGV[2], ARGV[3], ARGV[4], {}
local head_at = 2 - first
for i = 1, #KEYS do
  local key = KEYS[i]
  local list = pcall('LRANGE', key, first, '-1')
  local head = list[head_at]
  states[i] = false
  if list.err then
    discard(key, list)
  elseif head and #head ~= ${STAMP_BYTES} then
    if ttl ~= '' then call('PEXPIRE', key, ttl) end
    if stamp then call('LSET', key, '1', stamp .. string.sub(head, ${STAMP_BYTES} + 1)) end
    states[i] = list[2] and table.concat(list) or head
  end
end
return states`,
);

/** Takes the lease's stamp and its time to live. */
export const OPEN: Script = script(
  "",
  `
local key = KEYS[1]
call('DEL', key)
call('RPUSH', key, '', ARGV[1])
call('PEXPIRE', key, ARGV[2])`,
);

/**
 * Takes five arguments a key: the stamp that the head must still have, how many notes the new state takes in, its
 * body, its head, and a new idle time or nothing.
 */
export const REWRITE: Script = script(
  "",
  `
for i = 1, #KEYS do
  local key, at = KEYS[i], 5 * i - 4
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
end${COUNT_CALL}
reply[1] = written
return reply`,
);

export const DROP: Script = script("allow-oom", `\ncall('DEL', unpack(KEYS))${COUNT_CALL}`);

export const CHECK: Script = script("allow-oom", CHECK_MARKS);

/** Takes a pass's id, how many calls it made here, and the position of the last of the epoch's marks. */
export const SEAL: Script = script(
  "allow-oom",
  `${CHECK_MARKS}
if (marks[ARGV[2]] or 0) ~= tonumber(ARGV[3]) then
  return redis.error_reply('${REWOUND} it has lost writes that were about to be settled')
end
for id in string.gmatch(ARGV[1], ':(%S+)') do marks[id] = nil end
local size = 0
for _ in pairs(marks) do size = size + 1 end
if size > ${MOST_MARKS} then marks = {} end
marks[epoch], marks[ARGV[2]] = math.max(covered, tonumber(ARGV[4])), true
save_marks(marks)`,
);
