// Turns the ways that the server offers into buttons.
import type { Stood } from '../../../machines/steering/act.js';
import { AMEND, type Button, CANCEL, type Way } from '../../../machines/steering/ways.js';
import type { PageAction } from '../../acts/index.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import type { Choice } from '../widgets/controls.js';
import { hasEnded } from '../words.js';

/** What a person has before them. With no run, it concerns the whole team. */
export interface About {
  run?: string;
  task?: string;
  waitId?: string;
  question?: string;
  /** That in which a person holds the task. */
  folder?: string;
  stood?: Stood;
  latestPlan?: string;
}

const CANCEL_TASK: Button = { label: 'Cancel task', does: 'cancel', confirm: 'Its files are kept.' };

export function choicesOf(ways: readonly Way[], about: About): Choice[] {
  const buttons = ways.flatMap(({ button }) => (button && !isLink(button) ? button : []));
  return buttons.map((button, place) => ({ ...choiceOf(button, about), primary: place === 0 && !isGrave(button) }));
}

export function isLink(button: Button): button is Button & { does: 'review' | 'deliver' } {
  return button.does === 'review' || button.does === 'deliver';
}

export function taskChoices({ run }: RunHead, row: TaskRow): Choice[] {
  const { id: task, waitId, question, ways, holder, attempts } = row;
  return choicesOf(ways, { run, task, waitId, question, folder: holder?.folder, stood: { attempts } });
}

export function amendChoices({ run, isAmendable, latestPlan }: RunHead): Choice[] {
  return isAmendable ? [choiceOf(AMEND, { run, latestPlan })] : [];
}

export function cancelChoices({ run, status }: RunHead, task?: TaskRow): Choice[] {
  if (hasEnded(task?.state ?? status) || task?.mission !== undefined) return [];
  const choice = task
    ? choiceOf(CANCEL_TASK, { run, task: task.id, stood: { attempts: task.attempts } })
    : choiceOf(CANCEL, { run, stood: { status } });
  // The question stays open while the work goes on.
  return [{ ...choice, draft: `cancel ${run} ${task?.id}` }];
}

function isGrave({ confirm, optional }: Button): boolean {
  return confirm !== undefined && !optional;
}

function choiceOf(button: Button, about: About): Choice {
  const { label, asks, optional, confirm } = button;
  return {
    label,
    asks,
    optional,
    confirm: (text) => (optional && text ? undefined : confirm),
    // Several failed tasks of a run each offer to amend it.
    draft: button.does === 'amend' ? `amend ${about.run} ${about.task}` : undefined,
    act: (text) => actOf(button, about, text),
  };
}

function actOf(
  { does, done }: Button,
  { run, task, waitId, question, folder, stood, latestPlan }: About,
  text: string | undefined,
): PageAction {
  if (question) return { act: 'settle', question, approve: does === 'approve', text };
  if (!run) return { act: 'lift' };
  const about = { run, task, waitId };
  switch (does) {
    case 'approve':
      return { act: does, ...about, done, narrow: text };
    case 'reject':
      return { act: does, ...about, reason: text };
    case 'answer':
      return { act: does, ...about, text: text ?? '' };
    case 'retry':
      return { act: does, ...about, stood };
    case 'handback':
      return { act: does, run, task: task ?? '', folder, done, note: text };
    case 'amend':
      return { act: does, run, latestPlan, text: text ?? '' };
    case 'cancel':
      return { act: does, run, task, stood };
    default:
      return { act: 'resume', run, budget: text, raises: text !== undefined || undefined };
  }
}
