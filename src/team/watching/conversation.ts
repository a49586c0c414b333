import { readMail } from '../../actors/mail.js';
import type { Bus } from '../../bus/bus.js';
import type { Envelope } from '../../bus/envelope.js';
import type { Tail } from '../../bus/tail.js';
import { parsePart } from '../../machines/plan.js';
import type { RunView, TaskView } from '../../views/run-view.js';

/** Passes on the kept mail, then new mail: that of one task, or that of a run together with members' own talk. */
export function conversation(
  bus: Bus,
  { view, task }: { view?: RunView; task?: TaskView },
  onMail: (envelope: Envelope) => void,
): Tail {
  const bears = ({ part: name, body }: Envelope): boolean => {
    const part = name === undefined ? undefined : parsePart(name);
    if (!part) return !task;
    if (!view || !part.plan.startsWith(view.run)) return false;
    if (!task) return true;
    const isItsOwn = part.machine === 'assignment' && part.plan === task.plan && part.index === task.index;
    return isItsOwn || body.task === task.id || part.plan.startsWith(`${task.plan}-m${task.index}-`);
  };
  return bus.tail('mail', {}, (entry) => {
    const mail = readMail(bus.subjects, entry);
    if ('envelope' in mail && bears(mail.envelope)) onMail(mail.envelope);
  });
}
