import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs, succeeds } from '../../support/needs.js';
import { commitAll, git, makeRepository } from '../../support/repository.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { isolate, openPool, shell } from '../support.js';

const hasCargo = succeeds('cargo', '--version');
const crate = (name: string, more = '') => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`;
const main = (value: string) => `fn main() { println!("{}", ${value}); }`;

/** Cargo's downloads go to the new home, and rustup's toolchains stay where they are. */
function withToolchains() {
  return { ...isolate(), RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') };
}

test("a downloaded crate is compiled once, and the project's own code for every check", async (context) => {
  needs('cargo', hasCargo, context);
  const env = withToolchains();
  const dep = makeRepository({ 'Cargo.toml': crate('dep'), 'src/lib.rs': 'pub fn one() -> u8 { 1 }' });
  const root = makeRepository({
    '.gitignore': 'target\n',
    'Cargo.toml': crate('app', `[dependencies]\ndep = { git = "file://${dep}" }\n`),
    'src/main.rs': main('dep::one()'),
  });
  shell(root, 'cargo generate-lockfile', env);
  const head = commitAll(root);
  const { lease, run, commit } = await openPool(root, env);
  const compiles = (worktree) => run(worktree, 'cargo run 2>&1').match(/(?<=Compiling )\w+|^\d+$/gm);

  const first = await lease();
  expect(compiles(first)).toEqual(['dep', 'app', '1']);
  // What a worker compiled is not trusted.
  await first.prepareChecks(head);
  expect(compiles(first)).toEqual(['dep', 'app', '1']);
  await first.prepareChecks(head);
  expect(compiles(first)).toEqual(['app', '1']);
  await first.release();

  const second = await lease();
  expect(compiles(second)).toEqual(['app', '1']);
  writeFiles(second.dir, { 'src/main.rs': main('dep::one() + 1') });
  run(second, 'touch -t 200001010000 src/main.rs');
  const changed = await commit(second);
  await second.prepareChecks(changed);
  expect(compiles(second)).toEqual(['app', '2']);
  run(second, 'for each in target/debug/deps/libdep-*; do echo spoilt > "$each"; done');
  await second.prepareChecks(changed);
  expect(compiles(second)).toEqual(['dep', 'app', '2']);
  await second.release();

  const clean = await lease({ cleanSince: head });
  await clean.prepareChecks(changed);
  expect(compiles(clean)).toEqual(['dep', 'app', '2']);
}, 240_000);

const SIBLINGS = {
  go: {
    isInstalled: succeeds('go', 'version'),
    command: 'go run .',
    files: {
      'dep/go.mod': 'module dep\n',
      'dep/dep.go': 'package dep\nconst One = 1\n',
      'app/go.mod': 'module app\nrequire dep v0.0.0\nreplace dep => ../dep\n',
      'app/main.go': 'package main\nimport "dep"\nfunc main() { println(dep.One) }\n',
    },
  },
  cargo: {
    isInstalled: hasCargo,
    command: 'cargo run --quiet',
    files: {
      'base/Cargo.toml': crate('base'),
      'base/src/lib.rs': 'pub const ONE: u8 = 1;',
      'dep/Cargo.toml': crate('dep', '[dependencies]\nbase = { path = "../base" }\n'),
      'dep/src/lib.rs': 'pub use base::ONE;',
      'app/Cargo.toml': crate('app', '[dependencies]\ndep = { path = "../dep" }\n'),
      'app/src/main.rs': main('dep::ONE'),
    },
  },
};

test.for(['go', 'cargo'])(
  '%s builds with a dependency beside the repository, in a worktree and a clean room',
  { timeout: 240_000 },
  async (program, context) => {
    const { isInstalled, command, files } = SIBLINGS[program];
    needs(program, isInstalled, context);
    const env = {
      ...withToolchains(),
      GOCACHE: program === 'go' ? shell('.', 'go env GOCACHE', process.env) : undefined,
    };
    const root = join(scratch(files), 'app');
    git(root, 'init', '--quiet');
    const head = commitAll(root);
    const { lease, run } = await openPool(root, env);
    for (const request of [{}, { cleanSince: head }]) {
      const worktree = await lease(request);
      await worktree.prepareChecks(head);
      expect(run(worktree, `${command} 2>&1`)).toBe('1');
    }
  },
);
