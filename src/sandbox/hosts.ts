// Which hosts a sandbox may reach.
import { BlockList, isIPv6 } from 'node:net';
import { type HostRule, hostRule, isLoopback, spellHost } from '../contract/hosts.js';

const WEB_PORTS = [80, 443];

/** This machine, its network, and a cloud's metadata. Only a rule that names a host leads there. */
const NEARBY = new BlockList();
for (const range of [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16'],
  ...['::/127', 'fc00::/7', 'fe80::/10'],
]) {
  const [address = '', bits] = range.split('/');
  NEARBY.addSubnet(address, Number(bits), familyOf(address));
}

export function isNearby(address: string): boolean {
  return NEARBY.check(address, familyOf(address));
}

/** Whether a rule names this host, or only has a wildcard for it. Undefined if it is denied. */
export function allowance(rules: readonly HostRule[], host: string, port: number): 'named' | 'wildcard' | undefined {
  const hosts = rules.flatMap((rule) => ((rule.port ? [rule.port] : WEB_PORTS).includes(port) ? rule.host : []));
  if (hosts.some((each) => sameMachine(each) === sameMachine(host))) return 'named';
  return hosts.some((each) => each.startsWith('*') && host.endsWith(each.slice(1))) ? 'wildcard' : undefined;
}

/** The hosts of the URLs in a text of settings, outside its comments. */
export function hostsIn(text: string): string[] {
  const urls = text.replace(/^\s*[#;].*$/gm, '').match(/https?:\/\/[^\s"'<>,|]+/gi) ?? [];
  const rules = urls.flatMap((url) => hostRule(url) ?? []);
  return rules.filter(({ host }) => !/[*$]/.test(host)).map(spellHost);
}

/** Those in the first group of each match. Nobody reads a lockfile, so it opens no address and no other port. */
export function lockedHosts(lockfiles: readonly string[], pattern: RegExp): string[] {
  const urls = new Set(lockfiles.flatMap((text) => [...text.matchAll(pattern)].map(([, url = '']) => url)));
  return [...urls].flatMap(hostsIn).filter((host) => /^([\w-]+\.)+(?!localhost$)[a-z][\w-]*$/.test(host));
}

function sameMachine(host: string): string {
  return host === 'localhost' ? '127.0.0.1' : host;
}

/** The rule that would allow it. */
export function ruleFor(host: string, port: number): string {
  return spellHost({ host, port: WEB_PORTS.includes(port) && !isLoopback(host) ? undefined : port });
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4';
}
