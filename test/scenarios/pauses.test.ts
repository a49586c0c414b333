import { expect, test } from 'vitest';
import { plan, planned, task, WRITE } from '../jobs/planning/planner.js';
import { subscriber } from '../support/subscriber.js';

const FOUR_DAYS = 4 * 24 * 3_600_000;
/** The provider is at its limit for the first call. */
const limitedOnce = `if (!fs.existsSync(process.env.OUTSIDE + '/called')) {
  write(process.env.OUTSIDE + '/called', '');
  return { fault: { kind: 'limited', message: 'Weekly limit reached', retryAfterMs: ${FOUR_DAYS} } };
}`;
const PAUSE = /Weekly limit reached\. The pause is 4d, until (.*) UTC; `troupe resume` ends it\./;

function expectEndShown(text: string) {
  const end = Date.parse(`${PAUSE.exec(text)?.[1]}Z`);
  expect(Math.round((end - Date.now()) / 3_600_000)).toBe(96);
}

test.each([
  ['a worker', { otherwise: `${limitedOnce} ${WRITE}` }],
  ['the planner', { before: limitedOnce }],
])("the pause of %s shows the provider's words and its end, and `resume` lifts it", async (_, script) => {
  const here = planned([plan([task('a')])], script);
  const running = here.start('write a', '--yes');
  await running.printed('ends it');
  expectEndShown((await here.troupe('status')).stdout);
  expect([(await here.troupe('resume')).code, (await running.ended).code]).toEqual([0, 0]);
});

test("a person's next word ends a member's pause", async () => {
  const here = planned([], {
    settings: { members: [{ name: 'api' }] },
    otherwise: `${limitedOnce} return { reply: 'Yes.' };`,
  });
  const team = await here.team();
  const { hears } = await subscriber(here);
  const first = team.ask('api', 'Ready?');
  await hears(({ type }) => type === 'thinking.paused');
  const answers = await Promise.all([first, team.ask('api', 'Now?')]);
  expect(answers.map(({ text }) => text)).toEqual(['Yes.', 'Yes.']);
  expect(here.notices).toEqual([expect.stringMatching(/api will try again in .* Weekly limit reached/)]);
});
