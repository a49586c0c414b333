import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { readMail } from '../../../src/actors/mail.js';
import { Subjects } from '../../../src/bus/subjects.js';
import { packagePath } from '../../../src/common/package-path.js';
import { wireSchemas } from '../../../src/team/wire/schemas.js';
import { needs, succeeds } from '../../support/needs.js';

const shipped = (name: string) => readFileSync(packagePath('schemas', name), 'utf8');
const vectors = JSON.parse(shipped('vectors.json'));
const expected = {
  mail: Object.fromEntries(vectors.mail.map(({ name, reads }) => [name, reads])),
  inboxes: vectors.inboxes.map(({ subject }) => subject),
};

const IN_PYTHON = `
import json, sys, wire
vectors = json.load(sys.stdin.buffer)
def reads(vector):
    mail = wire.read_mail((vector["data"] * vector.get("times", 1)).encode(), "member.scribe", 1)
    return mail and {"from": mail["from"], "type": mail["type"], "text": mail["body"]["text"]}
print(json.dumps({
    "mail": {vector["name"]: reads(vector) for vector in vectors["mail"]},
    "inboxes": [wire.inbox("team.shop", vector["address"]) for vector in vectors["inboxes"]],
}))`;

test('TypeScript reads the vectors', () => {
  const subjects = new Subjects('shop');
  const reads = ({ data, times = 1 }) => {
    const mail = readMail(subjects, {
      seq: 1,
      time: 0,
      subject: subjects.inbox('member.scribe'),
      text: data.repeat(times),
    });
    return mail.envelope ? { from: mail.envelope.from, type: mail.envelope.type, text: mail.envelope.body.text } : null;
  };
  expect({
    mail: Object.fromEntries(vectors.mail.map((vector) => [vector.name, reads(vector)])),
    inboxes: vectors.inboxes.map(({ address }) => subjects.inbox(address)),
  }).toEqual(expected);
});

test('Python reads the vectors', (context) => {
  needs('Python', succeeds('python3', '--version'), context);
  const options = { cwd: packagePath('examples', 'python-member'), input: shipped('vectors.json') };
  expect(JSON.parse(execFileSync('python3', ['-B', '-c', IN_PYTHON], options).toString())).toEqual(expected);
});

test.each([...wireSchemas()])('%s is current (node scripts/schemas.js writes it)', (name, text) => {
  expect(shipped(name)).toBe(text);
});

test("the shipped schema of talk takes the sound envelopes and the manual's example, and no others", () => {
  const talk = z.fromJSONSchema(JSON.parse(shipped('talk.schema.json')));
  const envelopes = vectors.mail.filter(({ name, data }) => /^\s*\{".*\}\s*$/.test(data) && name !== "another's mail");
  for (const { name, data, reads } of envelopes)
    expect(talk.safeParse(JSON.parse(data)).success, name).toBe(reads !== null);
  const [, example] = /```json\n([^`]+)```/.exec(readFileSync(packagePath('docs', 'protocol.md'), 'utf8')) ?? [];
  expect(talk.safeParse(JSON.parse(example)).error).toBeUndefined();
});
