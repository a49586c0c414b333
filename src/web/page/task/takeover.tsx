import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { fullName } from '../../../machines/steering/standing.js';
import type { TakenOver } from '../../../team/runs/takeover.js';
import type { TaskTerms } from '../../../team/watching/task-terms.js';
import type { RunHead, TaskRow } from '../../protocol.js';
import { type Choice, Choices } from '../widgets/controls.js';

interface Props {
  run: RunHead;
  task: TaskRow;
  terms: TaskTerms | undefined;
  /** What else can be done with the task. */
  others: Choice[];
}

/** A task's buttons, with those to take it over, and while a person has it, their folder and the ways to hand it back. */
export function TaskChoices({ run, task, terms, others }: Props): VNode {
  const [last, setTaken] = useState<TakenOver>();
  const { holder } = task;
  const taken = last?.folder === holder?.folder ? last : undefined;
  const about = { run: run.run, task: fullName(task) };
  const takeOver: Choice = {
    label: holder ? "Show how to open the agent's conversation" : 'Take over',
    confirm: holder ? undefined : 'This stops any worker of the task, and gives you a folder with its files.',
    act: () => ({ act: 'takeover', ...about, attempt: task.attempts }),
    onDone: (result) => setTaken(result as TakenOver),
  };
  const mayTakeOver = holder ? terms?.hasAgent && !taken : terms && !terms.noTakeover;
  const isPossible = ({ act }: Choice): boolean => {
    const made = act(undefined);
    return made.act !== 'handback' || made.done === true || terms?.hasAgent === true;
  };
  const choices = [...others.filter(isPossible), ...(mayTakeOver ? [takeOver] : [])];
  return (
    <>
      {holder && (
        <section class="held" aria-label="Taken over">
          <p class="prose">
            <b>{holder.who}</b> has this task, in this folder on {holder.host}:
          </p>
          <ToCopy text={holder.folder} what="the folder" />
          {taken && <OnTakingOver {...taken} />}
        </section>
      )}
      {choices.length > 0 && <Choices choices={choices} />}
    </>
  );
}

function OnTakingOver({ conversation, conflicts, warnings }: TakenOver): VNode {
  return (
    <>
      <p class={conversation ? '' : 'muted'}>
        {conversation
          ? 'To talk to its agent there, in the conversation that it had:'
          : 'It has no conversation to open.'}
      </p>
      {conversation && <ToCopy text={conversation} what="the command" />}
      {conflicts.length > 0 && (
        <p class="prose">
          Work that has landed conflicts with it. Remove the markers in <code>{conflicts.join(', ')}</code>.
        </p>
      )}
      {warnings.map((warning) => (
        <p key={warning} class="problem prose">
          {warning}
        </p>
      ))}
    </>
  );
}

function ToCopy({ text, what }: { text: string; what: string }): VNode {
  const [outcome, setOutcome] = useState<string>();
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setOutcome('Copied'),
      () => setOutcome('Not copied'),
    );
  return (
    <div class="to-copy">
      <pre>{text}</pre>
      <button
        type="button"
        class="chip"
        aria-label={`Copy ${what}`}
        onClick={copy}
        onBlur={() => setOutcome(undefined)}
      >
        {outcome ?? 'Copy'}
      </button>
    </div>
  );
}
