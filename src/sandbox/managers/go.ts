import { basename, delimiter, join, relative } from 'node:path';
import picomatch from 'picomatch';
import { CACHES } from '../caches.js';
import { statOf } from '../mounts.js';
import { pathsInFolder } from '../users-checkout.js';
import { lentPath, type Manager, matchesIn, pathOr, seeded, type User } from './manager.js';
import { readSettingsFile } from './settings-file.js';

const GOMODCACHE = '/tmp/.go-modules';
const SUMS = 'cache/download/sumdb/sum.golang.org';

export function goManager({ env, home, config, checkout }: User): Manager {
  const settings = readSettingsFile(pathOr(env.GOENV, config, 'go/env'), 'lines');
  const written = (name: string): string | undefined =>
    new RegExp(`^${name}=(.+)`, 'm').exec(settings[0]?.text ?? '')?.[1];
  const setting = (name: string): string | undefined => env[name] || written(name);
  const gopath = pathOr(setting('GOPATH')?.split(delimiter)[0], home, 'go');
  const modules = pathOr(setting('GOMODCACHE'), gopath, 'pkg/mod');
  const downloads = join(modules, 'cache/download');
  const isLent = statOf(downloads) !== undefined;

  // Go asks no proxy for a private module. Told to, it would take the name of one that the user lacks to a public one.
  const patterns = (setting('GONOPROXY') ?? setting('GOPRIVATE') ?? '').split(',').filter(Boolean);
  const isPrivate = picomatch(patterns.flatMap((each) => [each, `${each.replace(/\/$/, '')}/**`]));
  const sums = patterns.length > 0 ? checkout.texts(/^go(\.work)?\.sum$/) : [];
  const own = [...new Set(matchesIn(sums, /^(\S+ [^\s/]+)/gm))].flatMap((each) => {
    const file = each.replace(/[A-Z]/g, (letter) => `!${letter.toLowerCase()}`).replace(' ', '/@v/');
    const kinds = isPrivate(each.split(' ')[0] ?? '') ? ['info', 'mod', 'zip', 'ziphash'] : [];
    return kinds.map((kind) => `cache/download/${file}.${kind}`);
  });
  // It runs a downloaded toolchain only once the checksum database has vouched for it.
  const vouched = pathsInFolder(join(modules, SUMS, 'lookup/golang.org'))
    .filter((path) => basename(path).startsWith('toolchain@'))
    .map((path) => relative(modules, path));
  const proofs = vouched.length > 0 && checkout.find(/^go\.mod$/).length > 0 ? [...vouched, `${SUMS}/tile`] : [];
  return {
    hosts: ['proxy.golang.org', 'sum.golang.org'],
    variables: [
      ...['GOPATH', 'GOENV', 'GOPROXY', 'GONOPROXY', 'GOSUMDB', 'GONOSUMDB', 'GOPRIVATE', 'GOINSECURE', 'GOFLAGS'],
      ...['GOTOOLCHAIN', 'GOEXPERIMENT', 'GODEBUG', 'GOMAXPROCS', 'GOOS', 'GOARCH', 'GOAMD64', 'GO111MODULE', 'CGO_*'],
    ],
    settings,
    logins: [pathOr(env.NETRC, home, '.netrc')],
    refusal: /reading https?:\S+: 40[13]\b/,
    caches: [seeded('go', GOMODCACHE, modules, [...own, ...proofs], own)],
    passing: [join(gopath, 'pkg')],
    read: [join(gopath, 'bin')],
    lent: isLent ? { [lentPath('go')]: downloads } : {},
    env(kept) {
      const proxies = kept.GOPROXY || written('GOPROXY') || 'https://proxy.golang.org,direct';
      return {
        ...{ GOMODCACHE, GOCACHE: join(CACHES, 'go-build'), GOTMPDIR: '/tmp' },
        ...(isLent && { GOPROXY: `file://${lentPath('go')},${proxies}` }),
      };
    },
  };
}
