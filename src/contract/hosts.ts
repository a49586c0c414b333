// How a host is written under `sandbox.network`.

export interface HostRule {
  /** A name or an address, `*.NAME` for all below a name, or `*` for any. */
  host: string;
  /** With none, those of HTTP and HTTPS. */
  port?: number;
}

/** A sandbox has no right to listen below this, which it must do to pass on a port of this machine. */
export const LOWEST_OWN_PORT = 1024;

const RULE =
  /^(?:([a-z][a-z\d+.-]*):\/\/(?:[^/@]*@)?)?(\*|(?:\*\.)?[^\s/:*@?#[\]]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(\/\S*)?$/i;

/** Also takes a URL, for its host and port. */
export function hostRule(written: string): HostRule | undefined {
  const [, scheme, name = '', digits, path] = RULE.exec(written) ?? [];
  const port = digits ? Number(digits) : undefined;
  if (!name || (path && !scheme) || port === 0 || (port ?? 0) > 65_535) return undefined;
  const [, wildcard = '', rest = ''] = /^(\*\.?)?(.*)$/.exec(name) ?? [];
  // A port alone would be read as an address, and the others as names that no host has.
  if (/^(\d+|true|false)$|^\.|[,;]/i.test(rest) || (rest && !URL.canParse(`http://${rest}`))) return undefined;
  return { host: wildcard + (rest && new URL(`http://${rest}`).hostname.replace(/^\[|\]$|\.$/g, '')), port };
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || /^127(\.\d+){3}$/.test(host);
}

export function isOnThisMachine({ hostname }: URL): boolean {
  return isLoopback(hostname.replace(/^\[|\]$/g, ''));
}

/** Whether nobody on the way there could read a token. */
export function isSafeForToken(url: URL): boolean {
  return url.protocol === 'https:' || isOnThisMachine(url);
}

export function spellHost({ host, port }: HostRule): string {
  return (host.includes(':') ? `[${host}]` : host) + (port ? `:${port}` : '');
}
