import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from './world.js';

let count = 0;

/**
 * A `command` agent whose behaviour is the body of an async function, given as text. It has in scope `role`, `task`,
 * `attempt`, `prompt`, `pack`, `fs`, `write(path, text)`, `sh(command)` and `tool(name, input)`. What it returns is its report.
 */
export function commandAgent({ outside }: World, body: string) {
  const file = join(outside, `agent-${++count}.mjs`);
  const calls = `${file}.calls`;
  writeFileSync(calls, '');
  writeFileSync(
    file,
    `import fs from 'node:fs';
import { dirname } from 'node:path';
import { execSync } from 'node:child_process';
const { TROUPE_ROLE: role, TROUPE_TASK: task, TROUPE_OWNER: owner } = process.env;
const attempt = Number(process.env.TROUPE_ATTEMPT);
const prompt = fs.readFileSync(0, 'utf8');
const pack = JSON.parse(fs.readFileSync(process.env.TROUPE_PACK, 'utf8'));
fs.appendFileSync(${JSON.stringify(calls)}, JSON.stringify({ role, task, owner, attempt, prompt, pack }) + '\\n');
const write = (path, text) => { fs.mkdirSync(dirname(path), { recursive: true }); fs.writeFileSync(path, text); };
const sh = (command) => execSync(command, { encoding: 'utf8' });
const tool = async (name, input) => {
  const headers = { authorization: 'Bearer ' + process.env.TROUPE_MCP_TOKEN, 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } });
  const events = await (await fetch(process.env.TROUPE_MCP_URL, { method: 'POST', headers, body })).text();
  return JSON.parse(/^data: (.*"result".*)$/m.exec(events)[1]).result.content[0].text;
};
const report = await (async () => { ${body} })();
if (report) fs.writeFileSync(process.env.TROUPE_REPORT, JSON.stringify(report));`,
  );
  return {
    /** An entry under `agents`. */
    entry: { use: 'command', command: ['node', file] },
    /** The settings that make it the default agent, with review off. */
    settings: {
      agents: { scripted: { use: 'command', command: ['node', file] } },
      default_agent: 'scripted',
      review: false,
    },
    calls: () =>
      readFileSync(calls, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}

/** The settings that make a shell command the default agent. Unlike a task's `run`, it goes on from its files. */
export function shellAgent(command: string) {
  return {
    agents: { shell: { use: 'command', command: ['sh', '-c', command] } },
    default_agent: 'shell',
    review: false,
  };
}
