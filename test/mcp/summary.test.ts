import { expect, test } from 'vitest';
import { summaryOf } from '../../src/mcp/summary.js';

test("a large map's results and failures, and a mission's leaves, are counted and not all listed", () => {
  const ids = Array.from({ length: 100 }, (_, n) => `t${n}`);
  const tasks = ids.map((id) => ({ id, state: id === 't99' ? 'waiting' : 'accepted', cautions: [] }));
  const items = ids.map((task_id) => ({ task_id }));
  const summary = summaryOf({
    checks: {},
    tasks: [{ id: 'm', state: 'running', leaves: tasks }],
    results: items,
    failed: items,
  });
  expect(summary).toMatchObject({ resultsLeftOut: 60, failedLeftOut: 60, tasks: [{ leavesLeftOut: 60 }] });
  expect([summary.results.length, summary.failed.length, summary.tasks[0].leaves[0].id]).toEqual([40, 40, 't99']);
});

test('of many accepted tasks, one with a caution is listed', () => {
  const cautions = [{ kind: 'old-tests-fail', message: 'They fail.' }];
  const tasks = Array.from({ length: 50 }, (_, id) => ({ id, state: 'accepted', cautions: id === 49 ? cautions : [] }));
  expect(summaryOf({ checks: {}, tasks } as never)).toHaveProperty('tasks.0.cautions', cautions);
});
