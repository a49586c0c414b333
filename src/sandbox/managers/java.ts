// Maven and Gradle. Java heeds neither HTTPS_PROXY nor HOME, so each is told of both in its own way.
import { isAbsolute, join } from 'node:path';
import { withoutCredentials } from '../../system/redact.js';
import { CACHES, type Cache } from '../caches.js';
import { PROXY_PORT } from '../doors.js';
import { hostsIn } from '../hosts.js';
import { statOf } from '../mounts.js';
import { textOf } from '../users-checkout.js';
import { lentPath, type Manager, matchesIn, pathOr, seeded, type User } from './manager.js';
import { KEY_NAME, madeFile, readSettingsFile, type SettingsFile } from './settings-file.js';

const OWN_HOSTS = 'localhost|127.0.0.1';
const PROXY = ['http', 'https'].flatMap((each) => [`${each}.proxyHost=127.0.0.1`, `${each}.proxyPort=${PROXY_PORT}`]);
/** For a user who lets a sandbox read their own settings.xml, which lacks its proxy. */
const BY_PROPERTIES = 'aether.connector.http.useSystemProperties=true';
const CENTRAL = ['repo.maven.apache.org', 'repo1.maven.org'];
const REPOSITORY = /<(?:mirror|repository|pluginRepository)>(?:(?!<\/(?:mirror|repository)>).)*?<url>([^<]+)/gs;
const LOCAL_FLAG = /-Dmaven\.repo\.local=(\S+)/g;
const DISTRIBUTION = /^distributionUrl=(.*)/gm;

export function mavenManager({ env, home, checkout }: User): Manager {
  const path = join(home, '.m2/settings.xml');
  const written = withoutElements(textOf(path) ?? '');
  const flagged = flaggedRepository([env.MAVEN_ARGS ?? '', ...checkout.texts(/^\.mvn$/, 'maven.config')]);
  const [local] = [
    ...matchesIn([env.MAVEN_OPTS ?? ''], LOCAL_FLAG),
    ...matchesIn([written], /<localRepository>\s*([^<]*[^<\s])/g),
  ];
  const repository = flagged ?? pathOr(local?.replace(/^\$\{(user\.home|env\.HOME)\}/, home), home, '.m2/repository');
  const lent = statOf(repository) && lentPath('maven');
  const poms = checkout.texts(/^pom\.xml$/).map((text) => withoutElements(text, 'distributionManagement'));
  const wrapper = wrapperOf('maven', join(home, '.m2'), checkout.texts(/^\.mvn$/, 'wrapper/maven-wrapper.properties'));
  // The tail is a second repository that is only read, from Maven 3.9 on.
  const own = [
    BY_PROPERTIES,
    `maven.repo.local=${join(CACHES, 'maven')}`,
    ...(lent ? [`maven.repo.local.tail=${lent}`, 'aether.offline.protocols=file'] : []),
  ];
  return {
    hosts: [...CENTRAL, ...wrapper.hosts, ...matchesIn(poms, REPOSITORY).flatMap(hostsIn)],
    variables: ['MAVEN_OPTS', 'MAVEN_ARGS', 'MVNW_REPOURL'],
    settings: [mavenSettings(path, written, lent)],
    refusal: /Could not transfer .*(status(?: code)?:? 40[13]|Not authorized|Unauthorized)/,
    caches: [...wrapper.caches, ...(flagged ? [{ name: 'maven', path: flagged }] : [])],
    read: [join(home, '.m2/toolchains.xml')],
    lent: lent ? { [lent]: repository } : {},
    env: (kept) => ({
      MAVEN_OPTS: optionsWith(kept.MAVEN_OPTS, home, own),
      MAVEN_ARGS: kept.MAVEN_ARGS && withoutKeys(kept.MAVEN_ARGS),
    }),
  };
}

/** Builds that share a cache pass its lock on by a port, which sandboxes cannot. So Gradle's does not last. */
export function gradleManager({ env, home, checkout }: User): Manager {
  const gradle = pathOr(env.GRADLE_USER_HOME, home, '.gradle');
  const scripts = checkout
    .texts(/\.gradle(\.kts)?$/)
    .map((text) => text.replace(/^\s*\/\/.*|^publishing\s*\{[\s\S]*?^\}/gm, ''));
  const named = matchesIn(scripts, /\bmaven\s*(?:\(|\{[^{}]*?\b(?:url|setUrl)\b)[^"'\n]*["'](https?:[^"']+)/g);
  const wrapper = wrapperOf('gradle', gradle, checkout.texts(/^gradle$/, 'wrapper/gradle-wrapper.properties'));
  const modules = join(gradle, 'caches/modules-2');
  const isLent = statOf(modules) !== undefined;
  const portal = ['plugins.gradle.org', 'plugins-artifacts.gradle.org', 'dl.google.com'];
  return {
    hosts: [...(scripts.length > 0 ? portal : []), ...wrapper.hosts, ...named.flatMap(hostsIn)],
    variables: ['GRADLE_OPTS', 'ORG_GRADLE_PROJECT_*'],
    settings: readSettingsFile(join(gradle, 'gradle.properties'), 'lines'),
    refusal: /Received status code 40[13]|Gradle properties are missing for/,
    caches: wrapper.caches,
    passing: [gradle],
    read: [join(gradle, 'jdks')],
    lent: isLent ? { [join(lentPath('gradle'), 'modules-2')]: modules } : {},
    env: (kept) => ({
      GRADLE_USER_HOME: gradle,
      GRADLE_OPTS: optionsWith(kept.GRADLE_OPTS, home, []),
      ...(isLent && { GRADLE_RO_DEP_CACHE: lentPath('gradle') }),
    }),
  };
}

/** An argument wins over any setting, so the sandbox's repository goes in its place. A project could name any folder. */
function flaggedRepository(args: string[]): string | undefined {
  return matchesIn(args, LOCAL_FLAG).find((path) => isAbsolute(path) && statOf(join(path, 'org/apache/maven')));
}

/** What `mvnw` or `gradlew` fetches. */
function wrapperOf(name: string, folder: string, properties: string[]): { hosts: string[]; caches: Cache[] } {
  const urls = matchesIn(properties, DISTRIBUTION).map((url) => url.trim().replaceAll('\\', ''));
  const fetched = matchesIn(urls, /([\w.-]+)\.zip$/g).flatMap((each) => [each, each.replace(/-bin$/, '')]);
  const dists = join(folder, 'wrapper/dists');
  const caches = urls.length > 0 ? [seeded(`${name}-wrapper`, dists, dists, [...new Set(fetched)])] : [];
  return { hosts: urls.flatMap(hostsIn), caches };
}

function withoutKeys(options: string): string {
  const property = /-D([^\s=]+)=("[^"]*"|'[^']*'|\S*)/g;
  return withoutCredentials(options).replace(property, (all, name) => (KEY_NAME.test(name) ? '' : all));
}

function optionsWith(options: string | undefined, home: string, own: string[]): string {
  // The scripts split these at spaces.
  const added = [...(/\s/.test(home) ? [] : [`user.home=${home}`]), ...PROXY, ...own];
  return [withoutKeys(options ?? ''), ...added.map((each) => `-D${each}`)].join(' ').trim();
}

/** The user's mirrors and profiles, with the sandbox's proxy. For a Maven before 3.9, their repository is a remote one. */
function mavenSettings(path: string, written: string, lent: string | undefined): SettingsFile {
  const unsaid = withoutElements(written, 'proxies', 'localRepository');
  const plain = withoutCredentials(unsaid)
    .replace(/<server>.*?<\/server>/gs, (server) => (holdsKey(server) ? '' : server))
    .replace(/<([\w.-]+)>((?:<!\[CDATA\[.*?\]\]>|[^<])*)<\/\1>/gs, (element, name, value) =>
      KEY_NAME.test(name) && !isReference(value) ? '' : element,
    );
  const proxies = ['http', 'https'].map(
    (each) =>
      `<proxy><id>${each}</id><protocol>${each}</protocol><host>127.0.0.1</host><port>${PROXY_PORT}</port><nonProxyHosts>${OWN_HOSTS}</nonProxyHosts></proxy>`,
  );
  const place = `<id>troupe-lent</id><url>file://${lent}</url><releases><checksumPolicy>ignore</checksumPolicy></releases><snapshots><enabled>false</enabled></snapshots>`;
  const profile = `<profile><id>troupe-lent</id><activation><file><exists>${lent}</exists></file></activation><repositories><repository>${place}</repository></repositories><pluginRepositories><pluginRepository>${place}</pluginRepository></pluginRepositories></profile>`;
  const body = /<settings\b[^>]*>(.*)<\/settings>/s.exec(plain)?.[1]?.replace(/<profiles\s*\/>/, '') ?? '';
  const listed = body.includes('</profiles>') ? body : `${body}<profiles></profiles>`;
  const text = `<settings>${lent ? listed.replace('</profiles>', `${profile}$&`) : body}<proxies>${proxies.join('')}</proxies></settings>\n`;
  return madeFile(path, text, {
    hosts: matchesIn([plain], REPOSITORY).flatMap(hostsIn),
    hadKey: plain !== unsaid,
    keyVariables: matchesIn(plain.match(/<server>.*?<\/server>/gs) ?? [], /\$\{env\.(\w+)\}/g),
  });
}

/** A key may be in a header of any name. */
function holdsKey(server: string): boolean {
  return matchesIn([server], /<(?:password|passphrase|privateKey|value)>(.*?)<\//gs).some(
    (value) => !isReference(value),
  );
}

function isReference(value: string): boolean {
  return /^\s*\$\{env\.\w+\}\s*$/.test(value);
}

/** And without comments. */
function withoutElements(xml: string, ...names: string[]): string {
  const patterns = ['<!--.*?-->', ...names.map((name) => `<${name}\\s*/>|<${name}>.*?</${name}>`)];
  return xml.replace(new RegExp(patterns.join('|'), 'gs'), '');
}
