// What a remote agent says is a stranger's text: it is cut, cannot drive a terminal, and shows no key.
import { type Message, type Part, Role, type Task, TaskState } from '@a2a-js/sdk';
import { clip, LONGEST } from '../../common/caps.js';
import { messageOf } from '../../common/errors.js';
import { printable, printableLine } from '../../common/printable.js';
import { UNSEEN } from '../../common/unseen.js';
import { redactor, withKeys } from '../../system/redact.js';
import { type Line, RemoteFault, TELL_KEEPER } from './exchange.js';

const LONGEST_DESCRIPTION = 300;

/** The agent has had its say. With `failure` it has not done what was asked, and says why. */
export type Ending = { text: string } | { failure: string };

const FAILURES = new Map([
  [TaskState.TASK_STATE_FAILED, 'says that it failed'],
  [TaskState.TASK_STATE_REJECTED, 'has declined'],
  [TaskState.TASK_STATE_CANCELED, 'has cancelled its task'],
  [TaskState.TASK_STATE_AUTH_REQUIRED, 'wants a further login, which Troupe cannot give'],
]);

/** Undefined while it is at work. */
export function endingOf(line: Line, result: Message | Task): Ending | undefined {
  const answer = (text: string): Ending => ({ text: printable(clip(hide(line, text), LONGEST.answer)).trim() });
  if ('messageId' in result) return answer(textOf(result.parts));
  const { status, artifacts, history } = result;
  const state = status?.state ?? TaskState.TASK_STATE_UNSPECIFIED;
  if (state === TaskState.TASK_STATE_SUBMITTED || state === TaskState.TASK_STATE_WORKING) return undefined;
  const said = textOf(status?.message?.parts);
  const last = said || textOf(history.findLast(({ role }) => role === Role.ROLE_AGENT)?.parts);
  if (state === TaskState.TASK_STATE_COMPLETED) return answer(textOf(artifacts.flatMap(({ parts }) => parts)) || last);
  if (state === TaskState.TASK_STATE_INPUT_REQUIRED) return answer(last || 'I need to know more. Ask again.');
  const failure = FAILURES.get(state);
  if (!failure) throw new RemoteFault('gave a task with no known state', TELL_KEEPER);
  const reason = oneLine(line, said, LONGEST.finding) || 'It gave no reason.';
  return { failure: `The agent at ${line.remote.url} ${failure}: ${reason}` };
}

export function descriptionOf(line: Line, description: string): string | undefined {
  return oneLine(line, description, LONGEST_DESCRIPTION) || undefined;
}

/** What is wrong, where, and what to do. */
export function describeFault(line: Line, error: unknown): string {
  const { problem, advice } =
    error instanceof RemoteFault
      ? error
      : { problem: `gave an error, or no answer of A2A 1.0 (${messageOf(error)})`, advice: TELL_KEEPER };
  return `The agent at ${line.remote.url} ${oneLine(line, problem, LONGEST.excerpt)}. ${advice}`;
}

function textOf(parts: readonly Part[] = []): string {
  const texts = parts.map(({ content }) => {
    if (content?.$case === 'text') return content.value;
    if (content?.$case === 'data') return JSON.stringify(content.value);
    if (content?.$case === 'url') return `[a file, which was not fetched: ${content.value}]`;
    return content ? '[a file, which was left out]' : '';
  });
  return texts.filter((text) => text.trim()).join('\n');
}

function oneLine(line: Line, text: string, most: number): string {
  return printableLine(clip(hide(line, text).trim(), most))
    .replace(UNSEEN, ' ')
    .replace(/ +/g, ' ')
    .trim();
}

function hide({ env, remote }: Line, text: string): string {
  return redactor(withKeys(env, [remote.tokenEnv]))(text);
}
