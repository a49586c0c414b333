import { expect, test } from 'vitest';
import { DEFAULT_FORGE, readSettings, readSettingsFile } from '../../src/contract/settings.js';
import { scratch } from '../support/scratch.js';
import { errorsOf, read, task } from './support.js';

const written = (text: string) => scratch({ 'troupe.yaml': text });

test('`forge` is read beside the settings that a run stores', async () => {
  const { forge, settings, errors } = await readSettingsFile(
    written(
      'forge: { use: Gitea, url: "https://git.example.invalid/sub/", repository: acme/app.git, token_env: MY_PAT, label: troupe, merge: when-approved, poll: 1m, rounds: 2 }',
    ),
  );
  expect(errors).toEqual([]);
  expect(forge).toEqual({
    use: 'gitea',
    url: 'https://git.example.invalid/sub',
    repository: 'acme/app',
    tokenEnv: 'MY_PAT',
    label: 'troupe',
    merge: 'when-approved',
    pollMs: 60_000,
    rounds: 2,
  });
  expect(JSON.stringify(settings)).not.toMatch(/forge|acme/);
});

test('what is not written keeps its default', async () => {
  const { forge } = await readSettingsFile(written('forge:\n  label: troupe\n  merge:\n'));
  expect({ ...DEFAULT_FORGE, ...forge }).toEqual({ label: 'troupe', merge: 'never', pollMs: 30_000, rounds: 5 });
  expect((await readSettingsFile(written('forge: forgejo'))).forge).toEqual({ use: 'forgejo' });
});

test('`sandbox: false` is told from no word on it', async () => {
  const files = ['sandbox: false', 'sandbox: true', 'concurrency: 2'].map(written);
  const readings = await Promise.all([...files, scratch({})].map(readSettingsFile));
  expect(readings.map(({ isSandboxRefused }) => isSandboxRefused)).toEqual([true, false, false, false]);
});

const SECRET = 'abcdef0123456789abcdef0123456789abcd';

test.each([
  [`token_env: ghp_${SECRET}`, /token_env.*no variable name/],
  [`token_env: ${SECRET}0123`, /token_env.*no variable name/],
  ['token_env: $GH_TOKEN', /the name alone/],
  [`token: ${SECRET}`, /not a known key.*`token_env`/],
  [`repository: "https://${SECRET}@example.invalid/a/b"`, /an address, not a name.*`owner\/name`/],
  ['repository: "git@example.invalid:a/b.git"', /an address, not a name/],
  ['repository: app', /`owner\/name`/],
  ['url: git.example.invalid', /no web address/],
  [`url: "https://me:${SECRET}@example.invalid"`, /no login/],
  ['merge: true', /is true.*`when-approved`.*`never`/],
  ['poll: 30', /Add a unit/],
  ['use: gitlab', /github, gitea, forgejo/],
])('`%s` is refused, and no token is shown', async (line, message) => {
  const error = await readSettings(written(`forge: { ${line} }`)).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(JSON.stringify([error.message, error.errors])).not.toContain(SECRET);
});

test('a contract may not set it', async () => {
  const errors = errorsOf(await read([task('a'), task('b')], { forge: { merge: 'when-approved' } }));
  expect(errors.map(({ message }) => message)).toEqual([expect.stringMatching(/`forge` holds for.*troupe.yaml/)]);
});
