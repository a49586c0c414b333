import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { NEVER_WRITTEN } from '../../src/bus/store.js';
import { openSession } from '../../src/session/session.js';
import { world } from '../support/world.js';

const schema = z.object({ n: z.number() });

async function openStore() {
  const session = await openSession(world());
  onTestFinished(() => session.close());
  return session.bus.store;
}

test('a write needs the revision that was read, and a removed key stays written', async () => {
  const store = await openStore();
  expect(await store.get('a.b', schema)).toBeUndefined();
  const revision = await store.replace('a.b', { n: 1 }, NEVER_WRITTEN);
  expect(await store.replace('a.b', { n: 2 }, NEVER_WRITTEN)).toBeUndefined();
  expect(await store.get('a.b', schema)).toEqual({ value: { n: 1 }, revision });
  await store.remove('a.b');
  expect(await store.get('a.b', schema)).toBeUndefined();
  expect(await store.replace('a.b', { n: 3 }, NEVER_WRITTEN)).toBeUndefined();
  await expect(store.get('a.*', schema)).rejects.toThrow('cannot be the key');
});

test('the marks of removed records are read once, and no record is passed over with them', async () => {
  const store = await openStore();
  const removeMany = (name) => Promise.all(Array.from({ length: 60 }, (_, n) => store.remove(`a.${name}-${n}`)));
  async function watched() {
    const keys = [];
    const watching = store.watch('a.*', schema, (key) => keys.push(key));
    await watching.caughtUp.finally(watching.stop);
    return keys;
  }
  await removeMany('early');
  await store.put('a.kept', { n: 1 });
  await removeMany('late');
  expect(await watched()).toHaveLength(121);
  expect(await watched()).toHaveLength(61);

  await store.put('a.early-0', { n: 2 });
  expect([...(await store.list('a.*', schema)).keys()]).toEqual(['a.kept', 'a.early-0']);
  await store.remove('a.kept');
  await watched();
  expect(await watched()).toEqual(['a.early-0', 'a.kept']);
});
