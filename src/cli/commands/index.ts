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

/** In the order of `--help`. */
export const commands: readonly CommandDefinition[] = [
  check,
  plan,
  run,
  issue,
  delegate,
  map,
  ...[
    resume,
    status,
    runs,
    inbox,
    diff,
    comment,
    logs,
    evidence,
    verify,
    approve,
    reject,
    answer,
    steer,
    takeover,
    handback,
    retry,
    cancel,
    amend,
    update,
    apply,
    pr,
    members,
    send,
    ask,
    remember,
    forget,
    ui,
  ].map(ofExistingTeam),
  host,
  env,
  mcp,
  ofExistingTeam(a2a),
  init,
  doctor,
  ofExistingTeam(clean),
];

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
