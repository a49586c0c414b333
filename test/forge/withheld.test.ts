import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TOKEN_NAMES } from '../../src/forge/token-names.js';
import { needsSandbox, writeSettings } from '../sandbox/support.js';
import { commandAgent } from '../support/command-agent.js';
import { git } from '../support/repository.js';
import { writeFiles } from '../support/scratch.js';
import { type World, world, writes } from '../support/world.js';

const USUAL = [...TOKEN_NAMES.github, ...TOKEN_NAMES.gitea];
const REMOTE = 'https://forge.example.invalid/acme/app.git';

function withTokens(): World {
  const w = world();
  for (const name of [...USUAL, 'ROBOT']) w.env[name] = `made-up-for-${name}`;
  return w;
}

/** The variables with a token that a run's agent, command, check and `setup` had, which are the same for all. */
async function given(w: World, team: Awaited<ReturnType<World['team']>>) {
  const note = (who: string) => `env | grep made-up-for | cut -d= -f1 | sort > "$OUTSIDE/${who}"`;
  const agent = commandAgent(w, `sh(${JSON.stringify(note('agent'))}); write('b.txt', ''); return { status: 'DONE' };`);
  const tasks = [
    writes('a', 'a.txt', { run: `${note('run')}; touch a.txt`, verification: [{ test_passes: note('check') }] }),
    writes('b', 'b.txt', { run: undefined }),
  ];
  const report = await team.run({ ...agent.settings, workspace: { setup: note('setup') }, tasks });
  expect(report.status).toBe('accepted');
  const [first, ...others] = ['agent', 'run', 'check', 'setup'].map((who) =>
    readFileSync(join(w.outside, who), 'utf8'),
  );
  expect(others).toEqual([first, first, first]);
  return first.split('\n').filter(Boolean);
}

test('the usual variables are withheld from when there is a remote, though the host began before', async () => {
  const w = withTokens();
  const team = await w.team();
  expect(await given(w, team)).toHaveLength(USUAL.length + 1);
  git(w.dir, 'remote', 'add', 'origin', REMOTE);
  expect(await given(w, team)).toEqual(['ROBOT']);
});

test('with `token_env` only that one is, and its value is hidden wherever a command finds it', async () => {
  const w = withTokens();
  writeSettings(w, { forge: { token_env: 'ROBOT' } });
  writeFiles(w.outside, { found: w.env.ROBOT });
  const check = 'echo "$GITHUB_TOKEN" > "$OUTSIDE/had"; echo "has <$ROBOT>, found <$(cat "$OUTSIDE/found")>"';
  const { stdout } = await w.troupe(
    'run',
    '--solo',
    '--json',
    w.contract({ tasks: [writes('a', 'a.txt', { verification: [{ test_passes: check }] })] }),
  );
  for (const shown of [stdout, (await w.troupe('logs', 'a')).stdout]) {
    expect(shown).toContain('has <>, found <[hidden]>');
    expect(shown).not.toContain(w.env.ROBOT);
  }
  expect(readFileSync(join(w.outside, 'had'), 'utf8').trim()).toBe(w.env.GITHUB_TOKEN);
});

test.for([
  ['as it comes', () => ({})],
  ['with the folders around them open', (w: World) => ({ read: ['~', w.outside], env: ['GH_TOKEN', 'GH_*'] })],
] as const)("the sandbox hides gh's and git's logins and the remote's address, %s", async ([, access], context) => {
  needsSandbox(context);
  const w = withTokens();
  const logins = ['home/.config/gh/hosts.yml', 'home/.git-credentials', 'home/.config/git/credentials', 'gh/hosts.yml'];
  writeFiles(w.outside, Object.fromEntries(logins.map((path) => [path, 'made-up-for-a-login\n'])));
  w.env.GH_CONFIG_DIR = join(w.outside, 'gh');
  git(w.dir, 'remote', 'add', 'origin', REMOTE);
  writeSettings(w, { sandbox: access(w) });
  const files = [...logins.map((path) => join(w.outside, path)), '.git/config', join(w.dir, '.git/config')];
  const look = `{ cat ${files.join(' ')}; git config --list; git remote -v; env; } > a.txt 2>&1; true`;

  const { json } = await w.troupe(
    'run',
    '--solo',
    '--json',
    w.contract({ tasks: [writes('a', 'a.txt', { run: look })] }),
  );

  const seen = git(w.dir, 'show', `${json.branch}:a.txt`);
  expect(seen).toContain('core.hookspath');
  expect(seen).not.toMatch(/made-up-for-(a-login|G|F)|forge\.example/);
});
