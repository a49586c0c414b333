// Lays out a draw as its user has it: a repository with its settings, its install, and what lies beside it.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { must, writeFiles } from './shell.js';

/** An environment with a home of its own, Node, npm and the system's tools, and no network for npm. */
export function emptyEnvironment(folder) {
  const [home, bin] = ['home', 'bin'].map((name) => join(folder, name));
  for (const each of [home, bin]) mkdirSync(each, { recursive: true });
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(join(process.execPath, '../npm'), join(bin, 'npm'));
  return {
    PATH: `${bin}:/usr/bin:/bin`,
    HOME: home,
    USER: 'tester',
    GIT_CONFIG_NOSYSTEM: '1',
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  };
}

export async function setStage(drawn, folder) {
  const repository = join(folder, 'projects/drawn');
  const env = { ...emptyEnvironment(folder), STAGE: folder };
  for (const [name, value] of Object.entries(drawn.env)) env[name] = value.replace('$STAGE', folder);
  const sh = (...lines) => must(['sh', '-ec', lines.join('\n')], repository, env);

  writeFiles(repository, drawn.files);
  writeFiles(join(repository, '..'), drawn.beside);
  for (const name of drawn.packages) {
    const source = join(folder, 'packages', name);
    writeFiles(join(source, 'package'), {
      'package.json': JSON.stringify({ name, version: '1.0.0' }),
      'index.js': '\n',
    });
    await sh('mkdir -p vendor', `tar -czf vendor/${name}.tgz -C "$STAGE/packages/${name}" package`);
  }
  if (drawn.isNpm) await sh('npm install');
  await sh(
    'git init --quiet --initial-branch=main',
    'git config user.name Tester',
    'git config user.email tester@example.com',
    'git add --all',
    'git commit --quiet --message Start',
    'git update-ref refs/remotes/origin/main main',
    ...Object.entries(drawn.config).map(([key, value]) => `git config ${key} ${value}`),
    ...drawn.excluded.map((path) => `echo ${path} >> .git/info/exclude`),
    ...drawn.before,
  );
  writeFiles(repository, drawn.untracked);
  return { folder, repository, env };
}
