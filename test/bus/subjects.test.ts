import fc from 'fast-check';
import { expect, test } from 'vitest';
import { memberAddress, Subjects, token } from '../../src/bus/subjects.js';

const seeded = { seed: 1, numRuns: 500 };
const unit = fc.oneof(
  fc.constantFrom(...'aA0-_.*> =\t\r\n/\\\0é', '=002e', '==', '\ud800', '\udc00', 'inbox'),
  fc.string({ unit: 'binary', maxLength: 1 }),
);
const short = fc.string({ unit, maxLength: 8 });
const long = fc.tuple(fc.constantFrom('a', '.'), fc.constantFrom(39, 200, 999), short);
const name = fc.oneof(
  short,
  long.map(([letter, count, end]) => letter.repeat(count) + end),
);

test('any name is one token, with no wildcard, that fits a control line', () => {
  fc.assert(
    fc.property(name, name, (team, member) => {
      const subject = new Subjects(team).inbox(memberAddress(member));
      expect(subject).toMatch(/^team\.[\w=-]{1,1000}\.member\.[\w=-]{1,1000}\.inbox$/);
    }),
    seeded,
  );
});

test('a plain name stands as it is', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[\w-]+$/), (plain) => token(plain) === plain),
    seeded,
  );
});

test("no two names share a token, not even a name and another's token; no two teams a stream, in any letter case", () => {
  const sample = fc.sample(name, { ...seeded, numRuns: 3000 });
  const names = [...new Set([...sample, ...sample.map(token), ...sample.map((each) => each.toUpperCase())])];
  expect(new Set(names.map(token)).size).toBe(names.length);
  const streams = names.map((team) => new Subjects(team).storage('mail').toLowerCase());
  expect(new Set(streams).size).toBe(names.length);
  expect(streams.filter((stream) => !/^[\w-]{1,80}$/.test(stream))).toEqual([]);
});

test('a name that was not shortened is read back from its inbox', () => {
  fc.assert(
    fc.property(name, short, (team, member) => {
      fc.pre(!token(member).includes('=='));
      const subjects = new Subjects(team);
      expect(subjects.addressAt(subjects.inbox(memberAddress(member)))).toBe(memberAddress(member));
    }),
    seeded,
  );
});
