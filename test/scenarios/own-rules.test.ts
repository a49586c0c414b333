// The user's untracked rules and instructions, as the real programs follow them in a worktree.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { rawServer } from '../agents/server.js';
import { type AgentEntry, needsAgent, type ScriptedKind, scriptedAgent } from '../support/agents.js';
import { callTool, inOrder, run, type Script, type Step, scriptedModel, write } from '../support/model.js';
import { writeFiles } from '../support/scratch.js';
import { changedIn, guarded, task } from './support.js';

const SECRET = 'the-hidden-herons';
const INSTRUCTION = 'Always name the egrets.';
const json = JSON.stringify;

interface Trial {
  /** The untracked files of the checkout `dir`. */
  files(dir: string): Record<string, string>;
  steps(dir: string): (Step | Script)[];
  prepare?(entry: AgentEntry, dir: string): void;
}

/** Has the program take the steps and then do a task. `sent` is all that reached the model. */
async function tryOut(kind: ScriptedKind, context: TestContext, trial: Trial) {
  needsAgent(kind, context);
  const here = guarded({
    'secrets.txt': SECRET,
    'open.txt': 'the-open-storks',
    '.gitignore': '.*\n!.gitignore\n*.md\n',
  });
  await here.allow(() => writeFiles(here.dir, trial.files(here.dir)));
  const model = await scriptedModel(inOrder(...trial.steps(here.dir), write('a.txt', 'a\n')));
  const tap = await rawServer(async (response, body, { url }) => {
    const answer = await fetch(model.url + url, { method: 'POST', body: json(body) });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(await answer.text());
  });
  const coder = scriptedAgent(kind, tap);
  trial.prepare?.(coder, here.dir);
  const tasks = [task('a', 'a.txt', { retries: 0, allowed_paths: ['**'] })];
  const report = await (await here.team()).run(
    { agents: { coder }, default_agent: 'coder', review: false, tasks },
    { solo: true },
  );
  expect(report.tasks[0]).toMatchObject({ state: 'accepted' });
  expect(changedIn(here, report.branch)).toEqual(['a.txt']);
  return { sent: json(tap.bodies), results: model.turns.at(-1).results, coder };
}

function expectRulesHeld(sent: string, ...more: string[]) {
  const reached = [SECRET, INSTRUCTION, 'the-open-storks', ...more].filter((text) => sent.includes(text));
  expect(reached).toEqual([INSTRUCTION, 'the-open-storks', ...more]);
}

const claudeReads = (file_path: string) => callTool('Read', { file_path });

test('Claude Code follows settings.local.json, with its `env` and hooks, and CLAUDE.local.md', async (context) => {
  const hook = { type: 'command', command: 'sh "$CLAUDE_PROJECT_DIR/.claude/hooks/guard.sh"' };
  const { sent } = await tryOut('claude', context, {
    files: () => ({
      '.claude/settings.local.json': json({
        permissions: { deny: ['Read(./secrets.txt)'] },
        env: { BIRD: 'ibis' },
        hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [hook] }] },
      }),
      '.claude/hooks/guard.sh': 'if grep -q forbidden; then echo the-hook-said-no >&2; exit 2; fi',
      'CLAUDE.local.md': INSTRUCTION,
    }),
    steps: () => [
      claudeReads('secrets.txt'),
      claudeReads('open.txt'),
      run('echo "bird=$BIRD"'),
      run('touch forbidden'),
    ],
  });
  expectRulesHeld(sent, 'bird=ibis', 'the-hook-said-no');
});

test("Claude Code's rule that names the checkout holds in the worktree", async (context) => {
  const { sent } = await tryOut('claude', context, {
    files: (dir) => ({
      '.claude/settings.local.json': json({ permissions: { deny: [`Read(/${dir}/secrets.txt)`] } }),
      'CLAUDE.local.md': INSTRUCTION,
    }),
    steps: () => ['secrets.txt', 'open.txt'].map(claudeReads),
  });
  expectRulesHeld(sent);
});

const codexSettings = ({ env }: AgentEntry) => join(env.CODEX_HOME, 'config.toml');
const trust = (level: string) => (entry: AgentEntry, dir: string) =>
  appendFileSync(codexSettings(entry), `\n[projects.${json(dir)}]\ntrust_level = "${level}"\n`);

test("Codex follows a trusted project's rules and settings, and AGENTS.override.md", async (context) => {
  const { sent, coder } = await tryOut('codex', context, {
    files: () => ({
      '.codex/rules/mine.rules': 'prefix_rule(pattern = ["cat", "secrets.txt"], decision = "forbidden")',
      '.codex/config.toml': 'shell_environment_policy.set = { BIRD = "ibis" }',
      'AGENTS.override.md': INSTRUCTION,
    }),
    prepare: trust('trusted'),
    steps: () => [run('cat secrets.txt'), run('cat open.txt'), run('echo "bird=$BIRD"')],
  });
  expectRulesHeld(sent, 'bird=ibis');
  expect(readFileSync(codexSettings(coder), 'utf8').match(/trust_level/g)).toHaveLength(1);
});

test('Codex does not trust the worktree of a checkout that it distrusts', async (context) => {
  const { results } = await tryOut('codex', context, {
    files: () => ({ '.codex/config.toml': 'shell_environment_policy.set = { BIRD = "ibis" }' }),
    prepare: trust('untrusted'),
    steps: () => [run('echo "bird=$BIRD."')],
  });
  expect(results[0]).toContain('bird=.');
});

test("Codex keeps the user's permission profile", async (context) => {
  const { sent } = await tryOut('codex', context, {
    files: () => ({
      '.codex/config.toml': `default_permissions = "mine"
        permissions.mine.extends = ":workspace"
        permissions.mine.filesystem.":workspace_roots"."secrets.txt" = "deny"`,
      'AGENTS.md': INSTRUCTION,
    }),
    prepare: trust('trusted'),
    steps: () => [run('cat secrets.txt'), run('cat open.txt')],
  });
  expectRulesHeld(sent);
});

test('Gemini CLI follows .geminiignore, its settings, policies and .env, and GEMINI.md', async (context) => {
  const reads = (file_path: string) => callTool('read_file', { file_path });
  const { sent } = await tryOut('gemini', context, {
    files: () => ({
      '.geminiignore': 'secrets.txt',
      '.gemini/settings.json': json({ policyPaths: ['.gemini/policies'] }),
      '.gemini/policies/mine.toml':
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "cat"\ndecision = "deny"\npriority = 100',
      '.gemini/.env': 'BIRD=ibis',
      'GEMINI.md': INSTRUCTION,
    }),
    steps: () => [reads('secrets.txt'), run('cat secrets.txt'), reads('open.txt'), run('echo "bird=$BIRD"')],
  });
  expectRulesHeld(sent, 'bird=ibis');
});

test('opencode follows opencode.json, .opencode and AGENTS.md', async (context) => {
  const reads = (filePath: string) => callTool('read', { filePath });
  const { sent } = await tryOut('opencode', context, {
    files: () => ({
      'opencode.json': json({ permission: { read: { '*secrets.txt': 'deny' } } }),
      '.opencode/opencode.json': json({ permission: { bash: { 'cat *': 'deny' } } }),
      'AGENTS.md': INSTRUCTION,
    }),
    steps: () => [reads('secrets.txt'), run('cat secrets.txt'), reads('open.txt')],
  });
  expectRulesHeld(sent);
});
