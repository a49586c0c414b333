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

test('marks are dropped, and no record with them', async () => {
  const store = await openStore();
  const removeMany = (name) => Promise.all(Array.from({ length: 60 }, (_, n) => store.remove(`a.${name}-${n}`)));
  await store.put('b.other', { n: 0 });
  await removeMany('early');
  await store.put('a.kept', { n: 1 });
  await removeMany('late');
  expect(await store.dropMarks('a.*')).toHaveLength(120);
  expect(await store.changes('>', schema.partial(), 1)).toMatchObject([
    { key: 'format' },
    { key: 'b.other' },
    { key: 'a.kept' },
  ]);
  expect(await store.replace('a.late-0', { n: 2 }, NEVER_WRITTEN)).toBeDefined();
});

test('a record is dropped only at the revision that was read', async () => {
  const store = await openStore();
  const first = await store.replace('a', { n: 1 }, NEVER_WRITTEN);
  const second = await store.replace('a', { n: 2 }, first);
  await store.drop('a', first);
  expect(await store.get('a', schema)).toEqual({ value: { n: 2 }, revision: second });
  await store.drop('a', second);
  expect(await store.replace('a', { n: 3 }, second)).toBeUndefined();
  expect(await store.find('a', schema)).toEqual({ value: undefined, revision: NEVER_WRITTEN });
});

test('among many records, each mark is dropped as it comes', async () => {
  const store = await openStore();
  await Promise.all(Array.from({ length: 150 }, (_, n) => store.put(`a.${n}`, { n })));
  for (const key of ['a.7', 'a.0', 'a.149']) {
    await store.remove(key);
    expect(await store.dropMarks('a.*')).toEqual([key]);
  }
  expect(await store.changes('a.*', schema, NEVER_WRITTEN)).toHaveLength(147);
});
