import { expect } from 'vitest';
import { readMail } from '../../src/actors/mail.js';
import { jsonObjectsIn } from '../../src/agents/json-in-text.js';
import { faultOf } from '../../src/agents/provider-fault.js';
import { plannerReportSchema, readReport, reviewReportSchema, workReportSchema } from '../../src/agents/report.js';
import { envelopeSchema } from '../../src/bus/envelope.js';
import { Subjects } from '../../src/bus/subjects.js';
import { fuzz, mutated } from './fuzz.js';

const subjects = new Subjects('team');
const envelope = { v: 1, id: 'a', from: 'user', to: 'member.api', type: 'add', at: '', body: { n: [1] } };

fuzz('envelopes', mutated(JSON.stringify({ ...envelope, order: { sender: 's', n: 1 } }), 'Hello'), (text) => {
  const mail = readMail(subjects, { seq: 1, subject: subjects.inbox('member.api'), text });
  if ('problem' in mail) expect(mail.problem).not.toBe('');
  else expect(envelopeSchema.parse(mail.envelope).to).toBe('member.api');
});

const reports = mutated(
  'Done.\n```json\n{"status": "done", "summary": "a } \\" b", "needs": ["x"], "usage": {"usd": "1"}}\n```',
  '{"draft": 1} {"verdict": "fail", "findings": [{"file": "a", "line": "3-4", "text": "b"}, "c"]}',
  '{"verdict": "fail", "findings": [{"line": {"from": 3}, "text": "b"}]}',
  '{"level": "L2", "intent": {"scope": ["a"]}, "contract": {"tasks": []}}',
);

fuzz("agents' reports", reports, async (text) => {
  for (const found of jsonObjectsIn(text)) if ('fault' in found) expect(text).toContain(found.source);
  for (const schema of [workReportSchema, reviewReportSchema, plannerReportSchema]) {
    const reading = await readReport<object>(schema, { file: '', text });
    expect('report' in reading ? reading.report : reading.problem).toBeTruthy();
  }
});

fuzz("providers' errors", mutated('429 usage limit reached, try again in 1h 20.5s', '401 invalid API key'), (text) => {
  expect(faultOf(text).kind).toBeTruthy();
});
