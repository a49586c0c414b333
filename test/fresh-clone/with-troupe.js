// Has the built command do a draw's work.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { interruptibly } from './interrupt.js';
import { endOf, start } from './shell.js';

const DONE = `echo '{"status":"DONE","summary":"Done."}' > "$TROUPE_REPORT"`;

/** Resolves with the branch if the run was accepted, and else with why not and the tasks that were. */
export async function withTroupe(drawn, { folder, repository, env }, { script, server }) {
  const contract = join(folder, 'contract.json');
  writeFileSync(contract, JSON.stringify(contractOf(drawn), null, 2));
  const solo = drawn.tasks.length === 1 ? ['--solo'] : [];
  const troupe = (args, more) =>
    start([process.execPath, script, ...args, '--json'], repository, {
      ...env,
      ...more,
      TROUPE_CACHE_DIR: join(folder, 'cache'),
      TROUPE_NATS_SERVER: server,
    });
  const first = await interruptibly((variables) => troupe(['run', contract, ...solo], variables));
  const { code, stdout, stderr } = first.wasInterrupted ? await endOf(troupe(['resume'])) : first;
  writeFileSync(join(folder, 'report.json'), stdout);
  writeFileSync(join(folder, 'progress.log'), stderr);
  const report = stdout.startsWith('{') ? JSON.parse(stdout) : {};
  if (code === 0 && report.status === 'accepted') return { branch: report.branch };
  // Without a verdict, a contract that Troupe cannot read would pass for bad work that was refused.
  if (!report.tasks || ![1, 3].includes(code)) return { crash: `exit ${code}: ${stdout}${stderr}`.slice(0, 500) };
  const accepted = report.tasks.filter(({ state }) => state === 'accepted').map(({ id }) => id);
  const others = report.tasks.filter(({ id }) => !accepted.includes(id));
  const reasons = [
    report.reason ?? report.waitsFor,
    ...others.map(({ id, state, reason }) => `${id}: ${reason ?? state}`),
  ];
  return { refusal: `${report.status}: ${reasons.filter(Boolean).join('; ')}`, accepted };
}

function contractOf({ tasks, workspace, isEarly }) {
  const checksOf = ({ checks }) => checks.map((command) => ({ test_passes: command }));
  const agents = tasks
    .filter(({ worker }) => worker === 'agent')
    .map(({ id, prelude = '', work }) => [
      id,
      { use: 'command', command: ['sh', '-c', `cat > /dev/null\n${prelude}${work}\n${DONE}`] },
    ]);
  return {
    workspace,
    ...(isEarly ? { start_early: true } : { review: false }),
    agents: Object.fromEntries(agents),
    verification: tasks.filter(({ checkedBy }) => checkedBy === 'project').flatMap(checksOf),
    tasks: tasks.map((task) => ({
      id: task.id,
      description: `Change the folder ${task.id}`,
      depends_on: task.after,
      outputs: task.outputs,
      allowed_paths: task.allowed,
      retries: task.retries,
      verification: task.checkedBy === 'task' ? checksOf(task) : [],
      ...(task.worker === 'agent' ? { agent: task.id } : { run: task.work }),
    })),
  };
}
