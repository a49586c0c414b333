import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { XMLValidator } from 'fast-xml-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { projectNeeds } from '../../src/sandbox/project-needs.js';
import { keptVariables } from '../../src/sandbox/variables.js';
import { commitAll, makeRepository } from '../support/repository.js';
import { scratch } from '../support/scratch.js';

const KEY = 'made-up-value';

function needsOf(home: string, root: string, more = {}, written: string[] = []) {
  const env = { HOME: home, PATH: '/usr/bin:/bin', ...more };
  const needs = projectNeeds(env, { home, root, checkouts: [root], stateDir: scratch(), logins: [] }, written);
  const hosts = needs.access.network.filter((host) => /\.test|^\d/.test(host)).sort();
  return { ...needs, hosts, variables: needs.env(keptVariables(env, env, [], needs.variables)) };
}

test("the user's settings keep their registries and lose their keys, and stay valid", () => {
  const home = scratch({
    '.npmrc': `; old ${KEY}\n@a:registry=https://npm.test/\n//npm.test/:_authToken=${KEY}\ninit-author-url=https://blog.test\nhttps-proxy=http://proxy.test\n`,
    '.yarnrc': `registry "https://yarn.test"\n"//yarn.test/:_authToken" "${KEY}"\n`,
    '.yarnrc.yml': `npmScopes:\n  a: { npmRegistryServer: "https://berry.test", npmAuthToken: ${KEY} }\n  b:\n    npmAuthIdent: >\n      ${KEY}\n`,
    '.bunfig.toml': `[install]\nregistry = { url = "https://bun.test", token = "${KEY}" }\n`,
    '.config/pip/pip.conf': `[global]\nextra-index-url =\n  https://me:${KEY}@pip.test/simple\n  https://pip2.test\n`,
    '.config/uv/uv.toml': `[[index]]\nurl = "https://${KEY}@uv.test/simple"\n`,
    '.cargo/config.toml': `[env]\nAPI_KEY = { value = "${KEY}" }\n[source.a]\nregistry = "sparse+https://cargo.test/"\n`,
    '.gradle/gradle.properties': `org.gradle.jvmargs=-Xmx1g\nsigningKey:a\\\n${KEY}\n`,
    '.m2/settings.xml': `<settings xmlns="http://xml.test"><servers><server><id>a</id><password>${KEY}</password></server></servers>
      <mirrors><mirror><id>a</id><url>https://maven.test</url></mirror></mirrors>
      <profiles><profile><properties><gpg.passphrase>${KEY}</gpg.passphrase></properties></profile></profiles></settings>`,
    '.m2/repository/a': '',
  });
  const more = {
    GOPROXY: `https://me:${KEY}@go.test`,
    MAVEN_OPTS: `-Dpassword=${KEY}`,
    YARN_NPM_AUTH_IDENT: `me:${KEY}`,
    DOCKER_REGISTRY: 'https://docker.test',
  };
  const { settings, hosts, variables } = needsOf(home, makeRepository({ a: '' }), more);
  const text = (path: string) => settings.get(join(home, path));

  expect(JSON.stringify([...settings.values(), variables])).not.toMatch(/made-up|proxy\.test/);
  const named = ['berry', 'bun', 'cargo', 'go', 'maven', 'npm', 'pip', 'pip2', 'uv', 'yarn'];
  expect(hosts).toEqual(named.map((name) => `${name}.test`));
  expect(parseYaml(text('.yarnrc.yml')).npmScopes).toEqual({ a: { npmRegistryServer: 'https://berry.test' }, b: {} });
  expect(parseToml(text('.bunfig.toml'))).toEqual({ install: { registry: { url: 'https://bun.test' } } });
  expect(text('.gradle/gradle.properties').trim()).toBe('org.gradle.jvmargs=-Xmx1g');
  expect(XMLValidator.validate(text('.m2/settings.xml'))).toBe(true);
});

test('a lockfile opens no address, and nothing that a sandbox may write has a say', () => {
  const locked = ['https://locked.test', 'https://10.0.0.1', 'https://port.test:8443', 'git+https://git.test'];
  const root = makeRepository({
    'package.json': '{}',
    'yarn.lock': locked.map((url) => `a:\n  resolved "${url}/a.tgz"\n`).join(''),
    'pyproject.toml':
      '[project.urls]\nurl = "https://home.test"\n[[tool.poetry.source]]\nurl = "https://poetry.test"\n',
    'open/package.json': '{}',
    'open/.npmrc': 'registry=https://chosen.test\n',
  });
  const [bin, decoy] = [scratch(), join(scratch({ decoy: '' }), 'decoy')];
  symlinkSync(decoy, join(bin, 'tool'));
  const env = { PATH: `${bin}:/usr/bin:/bin` };

  const { hosts, toolchains } = needsOf(scratch(), root, env, [join(root, 'open'), bin]);

  expect(hosts).toEqual(['locked.test', 'poetry.test']);
  expect(toolchains).not.toContain(decoy);
  expect(needsOf(scratch(), root, env)).toMatchObject({
    hosts: expect.arrayContaining(['chosen.test']),
    toolchains: expect.arrayContaining([decoy]),
  });
});

test('a link that git tracks is not followed, though its folder is on the PATH', () => {
  const [root, decoy] = [makeRepository({ a: '' }), join(scratch({ decoy: '' }), 'decoy')];
  mkdirSync(join(root, 'bin'));
  symlinkSync(decoy, join(root, 'bin/tool'));
  const mounted = () => needsOf(scratch(), root, { PATH: `${root}/bin:/usr/bin:/bin` }).toolchains;
  expect(mounted()).toContain(decoy);
  commitAll(root);
  expect(mounted()).not.toContain(decoy);
});
