import type { CommandDefinition } from '../invocation.js';
import { a2a } from './a2a.js';
import { amend } from './amend.js';
import { answer } from './answer.js';
import { apply } from './apply.js';
import { approve } from './approve.js';
import { ask } from './ask.js';
import { cancel } from './cancel.js';
import { check } from './check.js';
import { clean } from './clean.js';
import { comment } from './comment.js';
import { delegate } from './delegate.js';
import { diff } from './diff.js';
import { doctor } from './doctor.js';
import { env } from './env.js';
import { evidence } from './evidence.js';
import { forget } from './forget.js';
import { handback } from './handback.js';
import { host } from './host.js';
import { inbox } from './inbox.js';
import { init } from './init.js';
import { issue } from './issue.js';
import { logs } from './logs.js';
import { map } from './map.js';
import { mcp } from './mcp.js';
import { members } from './members.js';
import { plan } from './plan.js';
import { pr } from './pr.js';
import { reject } from './reject.js';
import { remember } from './remember.js';
import { resume } from './resume.js';
import { retry } from './retry.js';
import { run } from './run.js';
import { runs } from './runs.js';
import { send } from './send.js';
import { status } from './status.js';
import { steer } from './steer.js';
import { takeover } from './takeover.js';
import { ui } from './ui.js';
import { update } from './update.js';
import { verify } from './verify.js';

/** Under their headings in `--help`, the daily ones first. */
const GROUPS: Record<string, CommandDefinition[]> = {
  'Every day': [init, issue, status, inbox, diff, evidence, approve, reject, answer, resume, apply, pr, ui, host],
  'Changing course': [steer, comment, amend, retry, cancel, takeover, handback, update],
  'Contracts and other kinds of work': [plan, check, run, delegate, map],
  'Looking closer': [runs, logs, verify],
  Members: [members, ask, send, remember, forget],
  'Other agents and tools': [mcp, a2a, env],
  Upkeep: [doctor, clean],
};

/** These may be the first command in a repository. Every other is about a team that has begun. */
const NEED_NO_TEAM = [check, plan, run, issue, delegate, map, host, env, mcp, init, doctor];

export const commands: readonly (CommandDefinition & { group: string })[] = Object.entries(GROUPS).flatMap(
  ([group, listed]) =>
    listed.map((command) => ({ ...(NEED_NO_TEAM.includes(command) ? command : ofExistingTeam(command)), group })),
);

function ofExistingTeam(command: CommandDefinition): CommandDefinition {
  return {
    ...command,
    async run(invocation) {
      // On a server of the user's, the team may have begun on another machine.
      const isLocal = !invocation.text('nats') && !process.env.TROUPE_NATS_URL;
      if (isLocal) await (await import('../../store/home.js')).requireTeam('.');
      return command.run(invocation);
    },
  };
}
