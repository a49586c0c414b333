// Keeps the roster's remote members as troupe.yaml and their cards have them.
import { announcement } from '../actors/effects.js';
import type { SettingsFile } from '../contract/settings.js';
import { BUILT_IN_MEMBER, type Contact, type RosterEntry } from '../store/roster.js';
import type { Session } from './session.js';

/** A listing may wait for a card, so this is short. */
const LOOK_MS = 2000;
const LOOK_AGAIN_MS = 60_000;

const looking = new WeakMap<Session, Promise<void>>();

/** Asks no agent anything. A file with faults changes nothing. Resolves with the file as it was read. */
export async function enrolRemotes(session: Session): Promise<SettingsFile> {
  const file = await (await import('../contract/settings.js')).readSettingsFile(session.home.root);
  if (file.errors.length > 0) return file;
  const known = await session.roster.list();
  const remote = new Set(file.remotes.map(({ name }) => name));
  const former = known.filter(({ name, contact }) => contact && !remote.has(name));
  await Promise.all([
    ...file.remotes.map(({ name, url, domain }) =>
      change(session, name, (old = { name, machine: BUILT_IN_MEMBER, paths: [] }) => {
        if (old.machine !== BUILT_IN_MEMBER) return { ...old, contact: { problem: nameTaken(name) } };
        const contact = { ...(old.contact?.url === url && old.contact), url, written: domain };
        return withContact({ name, machine: BUILT_IN_MEMBER, paths: [], isRemote: true }, contact);
      }),
    ),
    ...former.map(({ name }) =>
      change(session, name, (old) => {
        if (!old?.isRemote) return old && { ...old, contact: undefined };
        const local = file.settings.members.find((member) => member.name === name);
        return local ? { ...local, machine: old.machine } : withContact(old, { problem: noAddress(name) });
      }),
    ),
  ]);
  return file;
}

/** Reads the cards that nobody has read within a minute. It never fails, and takes two seconds at most. */
export function lookAtCards(session: Session, { remotes, errors }: SettingsFile): Promise<void> {
  if (remotes.length === 0 || errors.length > 0) return Promise.resolve();
  const { roster, env, bus } = session;
  const looks = async (): Promise<void> => {
    await Promise.allSettled(
      remotes.map(async (remote) => {
        const { url, at = 0 } = (await roster.get(remote.name))?.contact ?? {};
        if (url !== remote.url || Math.abs(Date.now() - at) < LOOK_AGAIN_MS) return;
        const { lookAtCard } = await import('../agents/a2a/connect.js');
        await noteContact(session, remote, await lookAtCard({ remote, env, signal: bus.signal }, LOOK_MS));
      }),
    );
    looking.delete(session);
  };
  const all = looking.get(session) ?? looks();
  looking.set(session, all);
  return all;
}

/** For a listing. It waits only where some card has never been asked for, and other cards are read meanwhile. */
export async function meetRemotes(session: Session): Promise<SettingsFile> {
  const file = await enrolRemotes(session);
  if (file.remotes.length === 0) return file;
  const isNew = (await session.roster.list()).some(({ contact }) => contact?.url && contact.at === undefined);
  const looks = lookAtCards(session, file);
  if (isNew) await looks;
  return file;
}

/** What was found at that address. An agent that is out of reach keeps the description that it last gave. */
export function noteContact(
  session: Session,
  { name, url }: { name: string; url: string },
  found: Pick<Contact, 'description' | 'problem'> | Pick<Contact, 'fault'>,
): Promise<void> {
  const news = 'fault' in found ? found : { problem: undefined, ...found, at: Date.now() };
  return change(session, name, (old) =>
    old?.contact?.url === url ? withContact(old, { ...old.contact, ...news }) : undefined,
  );
}

export function noAddress(name: string): string {
  return `troupe.yaml no longer gives ${name} an address. Put its entry back with \`a2a\`, or without that key to make it an ordinary member.`;
}

function nameTaken(name: string): string {
  return `troupe.yaml gives ${name} an \`a2a\` address, but a program of your own has that name. Choose another name there.`;
}

function withContact(entry: RosterEntry, contact: Contact): RosterEntry {
  return { ...entry, contact, domain: contact.written ?? contact.description };
}

async function change(
  { roster, sender }: Session,
  name: string,
  revise: (old: RosterEntry | undefined) => RosterEntry | undefined,
): Promise<void> {
  const { old, next } = await roster.revise(name, revise);
  if (!next || (old && old.domain === next.domain)) return;
  const joined = announcement({ type: 'member.joined', member: name, domain: next.domain });
  await sender.perform({ address: 'leader' }, joined);
}
