// The `command` agent of the upgrade trial and of the stored teams, whose plans call it as "$AGENT". It remembers
// nothing, so it can take up any run at any point. A file that it writes holds its own name.
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';

const { env } = process;
const prompt = readFileSync(0, 'utf8');
const pack = JSON.parse(readFileSync(env.TROUPE_PACK, 'utf8'));
/** A goal names its files in double brackets. An amendment names them all, and so is the longest. */
const [names] = [...prompt.matchAll(/\[\[([\w ]+)\]\]/g)]
  .map(([, words]) => words.split(' '))
  .sort((a, b) => b.length - a.length);
const taskFor = (file) => ({ id: file.replace(/\W|txt$/g, ''), description: `Write ${file}`, outputs: [{ file }] });

const { askPerson, takeMs = Number(env.AGENT_MS ?? 0), ...scripted } = nextScripted();
if (env.TRACE) appendFileSync(env.TRACE, `started ${env.TROUPE_TASK}\n`);
await delay(takeMs);
if (askPerson) await callTool('ask_person', { question: askPerson });
const report = Object.keys(scripted).length > 0 ? scripted : behave();
writeFileSync(env.TROUPE_REPORT, JSON.stringify({ usage: { inputTokens: 900, outputTokens: 100 }, ...report }));

function behave() {
  if (env.TROUPE_ROLE === 'planner') return names ? plan() : { answer: 'It is a project.' };
  if (env.TROUPE_ROLE === 'reviewer') return { verdict: 'pass' };
  if (pack.stage === 'think') return { reply: 'Very well.', agree: true, learned: ['Formats only grow.'] };
  if (pack.stage === 'plan') return { contract: { tasks: pack.outputs.map(({ file }) => taskFor(file)) } };
  if (pack.stage === 'coordinate') return coordinate();
  const dispatched = /^\d+-write-([a-z]+)/.exec(env.TROUPE_TASK)?.[1];
  for (const { file } of dispatched ? [{ file: `${dispatched}.txt` }] : (pack.outputs ?? [])) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${file}\n`);
  }
  return { status: 'DONE', summary: 'Done.', result: `about ${env.TROUPE_TASK}` };
}

function plan() {
  const intent = { kind: 'feature', scope: 'text files', risk: 'low' };
  const tasks = names.map((name) => taskFor(`${name}.txt`));
  return { level: tasks.length > 1 ? 'L2' : 'L1', reason: 'It is small.', intent, contract: { tasks } };
}

/** One round for each file. */
function coordinate() {
  const isWritten = (name) => pack.reports.some(({ id, status }) => id.includes(`-write-${name}`) && status === 'DONE');
  const name = names.find((each) => !isWritten(each));
  if (!name) return { done: 'All are written.' };
  const dispatch = { name, goal: `${name}.txt exists.`, steps: 'Write its name in it.', files: [`${name}.txt`] };
  return { phase: 'write', dispatches: [dispatch] };
}

/** The folder $TROUBLE may hold, for a task, a member or a role, a list of what to do instead, each once. */
function nextScripted() {
  const keys = env.TROUBLE ? [pack.stage === 'think' ? env.TROUPE_OWNER : env.TROUPE_TASK, env.TROUPE_ROLE] : [];
  const file = keys.map((key) => join(env.TROUBLE, `${key}.json`)).find(existsSync);
  if (!file) return {};
  const [next = {}, ...rest] = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify(rest));
  return next;
}

async function callTool(name, input) {
  const response = await fetch(env.TROUPE_MCP_URL, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${env.TROUPE_MCP_TOKEN}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
  });
  await response.text();
}
