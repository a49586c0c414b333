// Tells escorts that their runs have moved. The lookout tells them of the forge.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Envelope } from '../../bus/envelope.js';
import type { Tail } from '../../bus/tail.js';
import { type EscortMail, escortOf } from '../../machines/escort/protocol.js';
import { forgeStandingSchema } from '../../machines/escort/standing.js';
import { runJournal } from '../../machines/events.js';
import { LOOKOUT, type LookoutMail } from '../../machines/lookout/protocol.js';
import { openQuestionSchema } from '../../machines/talk/questions.js';
import type { Session } from '../../session/session.js';
import { envelopeIn, runIn } from '../../store/journal.js';
import { lookoutState } from '../../store/machine-state.js';
import { describeForge } from '../../views/forge.js';
import { TURNING_POINT } from '../../views/notices.js';

/** Spares the parsing of most entries. */
const MAY_MATTER = /"type":"(run\.|goal\.|task\.(waiting|failed|blocked)|machine\.|question\.|forge\.)/;

/** From now on, for one run or for all. */
export async function nudgeEscorts(session: Session, run?: string, onEvent?: (event: Envelope) => void): Promise<Tail> {
  const { bus, sender } = session;
  const nudge = async (run: string): Promise<void> => {
    if ((await lookoutState(session))?.watched.some((each) => each.run === run))
      await sender.send(escortOf(run), { type: 'escort.nudge' } satisfies EscortMail);
  };
  const filter = run === undefined ? bus.subjects.journals : bus.subjects.journal(runJournal(run));
  return bus.tail('journal', { filter, from: (await bus.end('journal')) + 1 }, (entry) => {
    const event = MAY_MATTER.test(entry.text) ? envelopeIn(entry) : undefined;
    const isAsked = event?.type === 'question.asked';
    const moved = isAsked ? openQuestionSchema.safeParse(event.body).data?.serves?.run : runIn(event);
    if (!event || moved === undefined) return;
    // One that is lost is made up for when the lookout next wakes it.
    if (isAsked || TURNING_POINT.test(event.type)) nudge(moved).catch(() => {});
    onEvent?.(event);
  });
}

/** What a serving host does for the forge. Nothing is stored for a team that has no use for one. */
export async function serveForge(session: Session, onAccepted: (run: string) => void): Promise<Tail> {
  const said = new Map<string, string>();
  const tail = await nudgeEscorts(session, undefined, ({ type, body }) => {
    if (type === 'run.accepted') onAccepted(String(body.run));
    const standing = type === 'forge.noted' ? forgeStandingSchema.safeParse(body).data : undefined;
    const line = standing && (standing.forge.state !== 'working' || !standing.pullRequest) && describeForge(standing);
    if (!line || said.get(String(body.run)) === line + standing.forge.head) return;
    if (standing.forge.state === 'ended') said.delete(String(body.run));
    else said.set(String(body.run), line + standing.forge.head);
    const { state, head } = standing.forge;
    session.notify(`${body.run}: ${line}${state === 'resting' && head ? ` (at ${head.slice(0, 7)})` : ''}`);
  });
  if ((await lookoutState(session)) || (await mayHaveLabel(session)))
    await session.sender.send(LOOKOUT, { type: 'host.serving' } satisfies LookoutMail);
  return tail;
}

async function mayHaveLabel({ home: { root } }: Session): Promise<boolean> {
  if (!existsSync(join(root, 'troupe.yaml'))) return false;
  const { forge, errors } = await (await import('../../contract/settings.js')).readSettingsFile(root);
  // The lookout then says what is wrong, and goes on once it is mended.
  return forge?.label !== undefined || errors.some(({ message }) => message.includes('forge'));
}
