// What happened, read from NATS, git and the trace with no help from Troupe.
import { readFileSync } from 'node:fs';
import { eventually } from './eventually.js';
import { TEAM } from './stage.js';
import { RELAYS } from './workload.js';

export async function readHistory(stage) {
  const nc = await stage.connect();
  try {
    const { streams } = await nc.jetstreamManager({ checkAPI: false });
    const [mail, journal] = await Promise.all(['mail', 'journal'].map((log) => readLog(streams, log)));
    const runs = [...new Set(journal.filter(({ type }) => type === 'run.started').map(({ body }) => body.run))];
    const members = await Promise.all(['ledger', ...RELAYS].map(async (name) => [name, await takenBy(streams, name)]));
    const trace = readFileSync(stage.trace, 'utf8').split('\n');
    return {
      mail,
      journal,
      taken: Object.fromEntries(members),
      trace: trace.map((line) => line.split(' ')),
      branches: Object.fromEntries(runs.map((run) => [run, readBranch(stage, run)])),
      strays: stage.hosts.flatMap(({ name, options: { cwd } }) =>
        cwd !== stage.origin && stage.git('-C', cwd, 'branch', '--list', 'troupe/*') ? name : [],
      ),
      crashes: stage.crashes,
    };
  } finally {
    await nc.close();
  }
}

async function readLog(streams, log) {
  const stream = `troupe_${TEAM}_${log}`;
  const { state } = await eventually(() => streams.info(stream));
  const messages = [];
  for (let from = 1; from <= state.last_seq; from += 200) {
    const places = Array.from({ length: Math.min(200, state.last_seq - from + 1) }, (_, index) => from + index);
    messages.push(...(await Promise.all(places.map((seq) => read(streams, stream, { seq })))).flat());
  }
  return messages;
}

/** The latest of its record in the hot state and those in the commit log. */
async function takenBy(streams, name) {
  const logged = await loggedRecords(streams, `actor.member.${name}`);
  const bucket = `troupe_${TEAM}_state`;
  const written = await read(streams, `KV_${bucket}`, { last_by_subj: `$KV.${bucket}.actor.member.${name}` });
  const record = [...logged, ...written].sort((a, b) => a.turn - b.turn).at(-1);
  return record?.memory.snapshot.context.taken ?? [];
}

/** The workload's commits fit in one message each. */
async function loggedRecords(streams, key) {
  const [stream, subject] = [`OBJ_troupe_${TEAM}_blobs`, `$O.troupe_${TEAM}_blobs.C.commits`];
  const start = `record ${key} `;
  const records = [];
  for (let seq = 1; ; ) {
    const [message] = await read(streams, stream, { seq, next_by_subj: subject }, (found) => found);
    if (!message) return records;
    for (const line of message.string().split('\n'))
      if (line.startsWith(start)) records.push(JSON.parse(line.slice(start.length)));
    seq = message.seq + 1;
  }
}

/** The message, or none. */
function read(streams, stream, request, decode = (message) => message.json()) {
  return eventually(() =>
    streams.getMessage(stream, request).then(
      (message) => [decode(message)],
      (error) => (error.api_error?.err_code === 10037 ? [] : Promise.reject(error)),
    ),
  );
}

/** The commits that landed, oldest first, and every place where the branch has stood. */
function readBranch(stage, run) {
  const git = (...args) =>
    stage
      .git(...args)
      .split('\n')
      .filter(Boolean);
  const branch = `troupe/${run}`;
  if (git('branch', '--list', branch).length === 0) return { commits: [], positions: [] };
  const format = '--format=%H %T %(trailers:key=Troupe-Task,valueonly,separator=%x2C)';
  const commits = git('log', '--reverse', format, `main..${branch}`).map((line) => {
    const [commit, tree, task] = line.split(' ');
    return { commit, tree, task, text: `${stage.git('show', `${commit}:${task}.txt`)}\n` };
  });
  return {
    commits,
    positions: git('log', '--walk-reflogs', '--format=%H', branch).reverse(),
    base: git('rev-parse', 'main')[0],
  };
}
