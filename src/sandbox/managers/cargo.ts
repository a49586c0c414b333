import { basename, join, relative } from 'node:path';
import { pathsInFolder } from '../users-checkout.js';
import { type Manager, pathOr, seeded, type User } from './manager.js';
import { readSettingsFile } from './settings-file.js';

const LOCKED = /^name = "([\w-]+)"\nversion = "([^"/]+)"\nsource = "([^"]+)"/gm;
const PUBLIC = 'registry+https://github.com/rust-lang/crates.io-index';
const CONFIGS = ['config.toml', 'config'];

export function cargoManager({ env, home, checkout }: User): Manager {
  const cargo = pathOr(env.CARGO_HOME, home, '.cargo');
  const [registry, git] = [join(cargo, 'registry'), join(cargo, 'git')];
  const locked = checkout
    .texts(/^Cargo\.lock$/)
    .flatMap((text) => [...text.replaceAll('\r', '').matchAll(LOCKED)])
    .map(([, name = '', version = '', source = '']) => ({ name, version, source }));
  const indexes = pathsInFolder(join(registry, 'index')).map((path) => basename(path));
  const filesOf = (crates: typeof locked): string[] =>
    indexes.flatMap((index) =>
      crates.flatMap(({ name, version }) => [
        `cache/${index}/${name}-${version}.crate`,
        `index/${index}/.cache/${indexPath(name.toLowerCase())}`,
      ]),
    );
  const crates = [...indexes.map((index) => `index/${index}/config.json`), ...filesOf(locked)];
  const cloned = locked.flatMap(({ source }) => /^git\+.*\/([^/?#]+?)(?:\.git)?\/?[?#]/.exec(source)?.[1] ?? []);
  const clones = pathsInFolder(join(git, 'db'))
    .filter((path) => cloned.some((name) => basename(path).toLowerCase().startsWith(`${name.toLowerCase()}-`)))
    .map((path) => relative(git, path));
  // A commit that the user fetched later is in the same clone.
  const commits = locked.flatMap(({ source }) => /#(\w{7})/.exec(source)?.[1] ?? []);
  const checkedOut = clones.flatMap((clone) => commits.map((commit) => `checkouts/${basename(clone)}/${commit}`));
  return {
    hosts: ['crates.io', 'index.crates.io', 'static.crates.io'],
    variables: ['CARGO_*', 'RUST*'],
    settings: CONFIGS.flatMap((name) => readSettingsFile(join(cargo, name), 'toml')),
    inProject: CONFIGS.flatMap((name) => checkout.find(/^\.cargo$/, name)).flatMap((path) =>
      readSettingsFile(path, 'toml'),
    ),
    logins: ['credentials.toml', 'credentials'].map((name) => join(cargo, name)),
    refusal: /no token found|token rejected|requires? a credential-provider|, got 40[13]\b/,
    caches: [
      seeded('crates', registry, registry, crates, filesOf(locked.filter(({ source }) => source !== PUBLIC))),
      seeded('cargo-git', git, git, clones, checkedOut),
      // All who share the folders must share the locks.
      ...['.package-cache', '.package-cache-mutate'].map((name) => ({
        name: `cargo${name}`,
        path: join(cargo, name),
        isLock: true,
      })),
    ],
    passing: [cargo],
    read: [join(cargo, 'bin')],
    env: () => ({}),
  };
}

function indexPath(name: string): string {
  if (name.length < 3) return `${name.length}/${name}`;
  return name.length === 3 ? `3/${name[0]}/${name}` : `${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`;
}
