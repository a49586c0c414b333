// Which forge and repository a checkout belongs to.
import { TroupeError } from '../common/errors.js';
import { printableLine } from '../common/printable.js';
import type { ForgeKind, ForgeSettings } from '../contract/schema/forge.js';
import type { Environment } from '../system/process.js';
import { Git, WITHOUT_INHERITED_GIT } from '../workspace/git.js';
import { type Address, readAddress } from './address.js';
import { askKind, knownKind } from './kind.js';
import { outputOf } from './output-of.js';

/** Nothing in it holds a credential. */
export interface Place {
  use: ForgeKind;
  /** Where the forge's pages are. */
  url: string;
  /** As `owner/name`. */
  repository: string;
  gitUrl: string;
  /** The checkout's remotes that stand for this repository. */
  remotes: string[];
}

interface Named {
  name: string;
  address?: Address;
}

const ADVICE = 'or set forge.url and forge.repository in troupe.yaml.';

export async function locateForge(dir: string, env: Environment, settings: ForgeSettings = {}): Promise<Place> {
  const place = await readPlace(dir, env, settings);
  return { ...place, use: place.use ?? (await askKind(place.url, env)) };
}

/** As far as the checkout and the settings tell. No host is asked. */
export async function readPlace(
  dir: string,
  env: Environment,
  settings: ForgeSettings = {},
): Promise<Omit<Place, 'use'> & Partial<Pick<Place, 'use'>>> {
  const git = new Git(dir, { env: { ...env, ...WITHOUT_INHERITED_GIT } });
  const names = (await git.text(['remote'])).split('\n').filter(Boolean);
  const remotes = await Promise.all(names.map(async (name) => ({ name, address: await addressOf(git, name, env) })));
  const wantedUrl = settings.url && usualForm(settings.url);
  const fitting = remotes.filter(({ address }) => fits(address, wantedUrl, settings.repository));
  const chosen = mainOf(fitting) ?? mainOf(remotes);
  const { address } = chosen ?? {};
  const url = wantedUrl ?? address?.url;
  const repository = settings.repository ?? address?.repository;
  if (!url || !repository) throw new TroupeError('no-forge', printableLine(whyNot(names, chosen)));

  const prefix = address?.isSsh && fits(address, url) ? address.prefix : `${url}/`;
  return {
    use: settings.use ?? knownKind(new URL(url).hostname),
    url,
    repository,
    gitUrl: `${prefix}${repository}.git`,
    remotes: remotes.filter((remote) => fits(remote.address, url, repository)).map(({ name }) => name),
  };
}

function mainOf(remotes: Named[]): Named | undefined {
  return remotes.length === 1 ? remotes[0] : remotes.find(({ name }) => name === 'origin');
}

/** An ssh address tells only the host. */
function fits(address: Address | undefined, url?: string, repository?: string): boolean {
  if (!address || (repository && repository.toLowerCase() !== address.repository.toLowerCase())) return false;
  return !url || (address.isSsh ? new URL(url).hostname === new URL(address.url).hostname : url === address.url);
}

async function addressOf(git: Git, name: string, env: Environment): Promise<Address | undefined> {
  const read = async (...args: string[]): Promise<Address | undefined> =>
    readAddress((await git.attempt(args)).stdout.toString().split('\n')[0] ?? '');
  const [written, rewritten, pushed] = await Promise.all([
    read('config', '--get-all', `remote.${name}.url`),
    read('remote', 'get-url', '--', name),
    read('remote', 'get-url', '--push', '--', name),
  ]);
  // `insteadOf` may spell out a short name, or lead from a forge to its mirror.
  const address = written && knownKind(written.hostname) ? written : (rewritten ?? written);
  if (!address) return undefined;
  const url = await pagesOf(address, env);
  const isPushedOverSsh =
    pushed?.isSsh && !address.isSsh && fits({ ...pushed, url: await pagesOf(pushed, env) }, url, address.repository);
  return { ...(isPushedOverSsh ? pushed : address), url };
}

async function pagesOf({ isSsh, hostname, url }: Address, env: Environment): Promise<string> {
  if (!isSsh || knownKind(hostname)) return usualForm(url);
  // This reads the user's ssh settings, and connects to nothing.
  const real = /^hostname ([\w.-]+)$/m.exec((await outputOf('ssh', ['-G', hostname], env)) ?? '')?.[1];
  const realUrl = real && URL.canParse(`https://${real}`) ? usualForm(`https://${real}`) : url;
  // A full name that leads to some other machine is still the name of the pages.
  return !hostname.includes('.') || knownKind(new URL(realUrl).hostname) ? realUrl : url;
}

function usualForm(text: string): string {
  const { hostname, origin, pathname } = new URL(text);
  const plain = hostname.replace(/^(www|ssh|api)\.(?=github\.com$)/, '');
  return knownKind(plain) ? `https://${plain}` : origin + pathname.replace(/\/$/, '');
}

function whyNot(names: string[], chosen: Named | undefined): string {
  if (names.length === 0) return `This repository has no remote. Run \`git remote add origin URL\`, ${ADVICE}`;
  if (!chosen) return `Of the remotes ${names.join(', ')}, none is called origin. Rename one, ${ADVICE}`;
  return `The remote ${chosen.name} is not a repository on a forge, such as https://HOST/OWNER/NAME. Change it, ${ADVICE}`;
}
