// Takes a whole team to the present format. A machine's state, its mail and its jobs are migrated when they are read.
import { z } from 'zod';
import { identitySchema } from '../actors/identity.js';
import { wake } from '../actors/mail.js';
import { liveHosts } from '../actors/peers.js';
import { FIRST_LEASE, LEASE_KEY, readLease } from '../actors/stored/lease.js';
import type { Bus } from '../bus/bus.js';
import { NEVER_WRITTEN } from '../bus/store.js';
import { FORMAT, unlessDamaged } from '../bus/stored.js';
import { TroupeError } from '../common/errors.js';
import { makeFirstCommit } from './first-commit.js';

const KEY = 'format';
const stamped = z.looseObject({ format: z.number() });

/** An older Troupe reads one of these before it changes anything, and so refuses the team once they are stamped. */
const READ_FIRST = ['repository', 'roster.*'];
/** Format 1 kept these in the hot state, where each run left some. */
const FOR_THE_ARCHIVE = ['seen.*', 'plans.*', 'origin.*', 'commit.*', 'ref.*', 'log.>'];
/** What the first commit takes the place of, and the places before which format 1 passed over marks. */
const IN_THE_LOG = ['job.*.*', 'alarm.>', 'floor.*'];
const AT_ONCE = 200;

/** Every step is safe to repeat and the team's stamp comes last, so an upgrade that is killed is simply done again. */
export async function upgradeTeam(bus: Bus): Promise<void> {
  const { store, archive } = bus;
  if ((await store.get(KEY, stamped).catch(unlessDamaged))?.value.hasLog) return;
  if ((await liveHosts(bus)).some(({ format }) => format < FORMAT)) {
    const advice = 'Let it finish, or stop it and go on with `troupe resume`; nothing is lost.';
    throw new TroupeError(
      'older-host',
      `An older Troupe is hosting this team, which cannot be upgraded meanwhile. ${advice}`,
    );
  }
  const { value: lease = FIRST_LEASE, revision } = await readLease(bus);
  await store.replace(LEASE_KEY, lease, revision);
  await eachRecord(bus, READ_FIRST, (key) => store.update(key, stamped, (old) => old && { ...old, format: FORMAT }));
  await eachRecord(bus, FOR_THE_ARCHIVE, async (key) => {
    const { value, revision } = await store.confirm(key, stamped);
    if (value) await archive.replace(key, value, NEVER_WRITTEN).then(() => store.drop(key, revision));
  });
  await makeFirstCommit(bus, lease);
  for (const filter of IN_THE_LOG) await store.dropAll(filter);
  // A turn migrates a run's machine, and archives it if it has finished.
  const machines = await store.list('actor.>', z.object({ identity: identitySchema }));
  await wake(
    bus,
    [...machines.values()].flatMap(({ identity }) => (identity.part === undefined ? [] : identity)),
  );
  await store.put(KEY, { hasLog: true });
}

async function eachRecord(
  { store }: Bus,
  filters: string[],
  act: (key: string, revision: number) => Promise<unknown>,
): Promise<void> {
  const found = await Promise.all(filters.map((filter) => store.changes(filter, stamped, NEVER_WRITTEN)));
  const records = found.flat().filter(({ value }) => value);
  while (records.length > 0)
    await Promise.all(records.splice(0, AT_ONCE).map(({ key, revision }) => act(key, revision)));
}
