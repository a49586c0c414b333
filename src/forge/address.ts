/** What a git remote's address says, without its credentials. */
export interface Address {
  isSsh: boolean;
  /** For ssh this may be an alias. */
  hostname: string;
  /** Where the forge's pages are likely to be. */
  url: string;
  /** As `owner/name`. */
  repository: string;
  /** What git is given, up to the owner. */
  prefix: string;
}

const SCP_LIKE = /^(?:(\w[^\s@/:]*)@)?(\[[\da-f:]+\]|\w[\w.-]*):(?!:|\/\/)(.+)$/i;
const PATH = /^(.*\/|)(\w[\w.-]*\/(?!\.+$)[\w.-]+)$/;

/** Undefined for a folder, a remote helper, or a path with no owner and name. */
export function readAddress(text: string): Address | undefined {
  const [, user, host, scpPath] = SCP_LIKE.exec(text) ?? [];
  if (host && scpPath) return overSsh(host, `${user ? `${user}@` : ''}${host}:`, scpPath);
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (!/^[\w[]/.test(url.hostname)) return undefined;
  if (/^(ssh|git\+ssh|ssh\+git):$/.test(url.protocol))
    return overSsh(url.hostname, `ssh://${url.username && `${url.username}@`}${url.host}`, url.pathname);
  const [above, repository] = split(url.pathname);
  if (!repository || !/^(https?|git):$/.test(url.protocol)) return undefined;
  // Nothing can be pushed over git's own protocol.
  const prefix = (url.protocol === 'git:' ? `https://${url.hostname.toLowerCase()}` : url.origin) + above;
  return { isSsh: false, hostname: url.hostname.toLowerCase(), url: prefix.slice(0, -1), repository, prefix };
}

function overSsh(host: string, start: string, path: string): Address | undefined {
  const [above, repository] = split(path);
  const hostname = host.toLowerCase();
  if (!repository || !URL.canParse(`https://${hostname}`)) return undefined;
  return { isSsh: true, hostname, url: `https://${hostname}`, repository, prefix: start + above };
}

function split(path: string): [above: string, repository?: string] {
  const [, above = '', repository] = PATH.exec(path.replace(/\/$/, '').replace(/\.git$/, '')) ?? [];
  return [above, repository];
}
